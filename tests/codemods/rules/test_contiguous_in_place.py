import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("contiguous-in-place")


def test_rewritten():
    rule.assert_rewrites(
        """
        h = Variable(torch.rand(2, 3, 4)).permute(2, 0, 1)
        h.contiguous()
        flat = h.view(-1)
        """,
        """
        h = Variable(torch.rand(2, 3, 4)).permute(2, 0, 1)
        h = h.contiguous()
        flat = h.view(-1)
        """,
    )


@pytest.mark.parametrize(
    "code", ["y = Variable(torch.rand(2, 3)).t().contiguous()", "x = torch.rand(2, 3).t(); x.contiguous()"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
