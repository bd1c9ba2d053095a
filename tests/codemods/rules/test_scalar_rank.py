import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("scalar-rank")


def test_rewritten():
    rule.assert_rewrites(
        "count = Variable(torch.rand(3)).mean().size(0)",
        "count = Variable(torch.rand(3)).mean().view(1).size(0)",
    )


@pytest.mark.parametrize(
    "code", ["Variable(torch.rand(2)).unsqueeze(1)", "print(Variable(torch.rand(2)).sum().data.numpy())"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
