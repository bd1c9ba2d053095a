import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("scalar-backward")


def test_rewritten():
    rule.assert_rewrites(
        """
        one = torch.ones(1)
        Variable(torch.rand(3), requires_grad=True).sum().backward(one * -1)
        """,
        """
        one = torch.ones(1)
        Variable(torch.rand(3), requires_grad=True).sum().backward((one * -1).reshape(()))
        """,
    )


@pytest.mark.parametrize(
    "code", ["y = Variable(torch.rand(3)) * 2; y.backward(torch.ones(3))", "Variable(torch.rand(3)).sum().backward()"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
