import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("tensor-copy")


def test_rewritten():
    rule.assert_rewrites(
        """
        w = nn.Parameter(torch.rand(3))
        twice = torch.tensor(w * 2)
        """,
        """
        w = nn.Parameter(torch.rand(3))
        twice = (w * 2).clone()
        """,
    )


@pytest.mark.parametrize("code", ["torch.tensor([1.0, 2.0])", "torch.tensor(torch.rand(2))"])
def test_left_alone(code):
    rule.assert_leaves(code)
