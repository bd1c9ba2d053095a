import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("scalar-cat")


def test_rewritten():
    rule.assert_rewrites(
        """
        x = Variable(torch.rand(3))
        both = torch.cat((x.sum(), x.mean()))
        """,
        """
        x = Variable(torch.rand(3))
        both = torch.hstack((x.sum(), x.mean()))
        """,
    )


@pytest.mark.parametrize(
    "code", ["torch.cat([torch.rand(2), torch.rand(1)])", "torch.stack([Variable(torch.rand(2)).sum()]).mean()"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
