import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("data-resize")


def test_rewritten():
    rule.assert_rewrites(
        """
        label = Variable(torch.zeros(4))
        label.data.resize_(2).fill_(1)
        """,
        """
        label = Variable(torch.zeros(4))
        label.data = label.data.resize_(2).fill_(1)
        """,
    )


@pytest.mark.parametrize("code", ["x = torch.rand(3); x.resize_(2)", "x = Variable(torch.rand(3)); x.data.mul_(2)"])
def test_left_alone(code):
    rule.assert_leaves(code)
