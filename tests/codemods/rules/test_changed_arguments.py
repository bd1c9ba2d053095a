import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("changed-arguments")


def test_rewritten():
    rule.assert_rewrites(
        "powers = torch.logspace(0, 3)",
        "powers = torch.logspace(0, 3, steps=100)",
    )


@pytest.mark.parametrize(
    "code", ["m = torch.rand(4, 3); m.var(1)", "np.linspace(0, 1)", "torch.linspace(0, 1, 5)", "dict(value=2)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
