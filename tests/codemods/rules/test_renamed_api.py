import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("renamed-api")


def test_rewritten():
    rule.assert_rewrites(
        "nn.init.constant(nn.Linear(2, 2).bias, 0)",
        "nn.init.constant_(nn.Linear(2, 2).bias, 0)",
    )


@pytest.mark.parametrize(
    "code", ["np.random.uniform(0, 1)", "nn.init.uniform_(torch.rand(2))", "torch.normal(torch.rand(2))"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
