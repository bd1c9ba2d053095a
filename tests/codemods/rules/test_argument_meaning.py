import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("argument-meaning")


def test_rewritten():
    rule.assert_rewrites(
        "spread = torch.std(torch.rand(2, 3), 0, False)",
        "spread = torch.std(torch.rand(2, 3), 0, keepdim=False)",
    )


@pytest.mark.parametrize("code", ["m = torch.rand(4, 3); m.var(1)", "torch.optim.LBFGS([], tolerance_grad=1e-3)"])
def test_left_alone(code):
    rule.assert_leaves(code)
