import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("arange-end")


def test_rewritten():
    rule.assert_rewrites(
        "ticks = torch.arange(0, 2, 0.2)",
        "ticks = torch.arange(0, 2 + 0.2 / 2, 0.2)",
    )


@pytest.mark.parametrize("code", ["torch.arange(0, 1, 0.25)", "np.arange(0, 1, 0.1)"])
def test_left_alone(code):
    rule.assert_leaves(code)
