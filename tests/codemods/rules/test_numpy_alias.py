import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("numpy-alias")


def test_rewritten():
    rule.assert_rewrites(
        "weights = np.ones(3).astype(np.float)",
        "weights = np.ones(3).astype(float)",
    )


@pytest.mark.parametrize("code", ["np.float32", "torch.float", "torch.rand(2).int()"])
def test_left_alone(code):
    rule.assert_leaves(code)
