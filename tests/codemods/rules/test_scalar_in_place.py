import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("scalar-in-place")


def test_rewritten():
    rule.assert_rewrites(
        """
        loss = Variable(torch.rand(3)).mean()
        loss *= Variable(torch.ones(1))
        """,
        """
        loss = Variable(torch.rand(3)).mean()
        loss = loss * Variable(torch.ones(1))
        """,
    )


@pytest.mark.parametrize(
    "code",
    ["x = Variable(torch.rand(2)).sum(); x += Variable(torch.rand(2)).sum()", "x = torch.rand(1); x += torch.rand(1)"],
)
def test_left_alone(code):
    rule.assert_leaves(code)
