import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("factory-dtype")


def test_rewritten():
    rule.assert_rewrites(
        "positions = torch.arange(5).unsqueeze(1)",
        "positions = torch.arange(5, dtype=torch.float32).unsqueeze(1)",
    )


@pytest.mark.parametrize("code", ["torch.arange(0., 4)", "torch.arange(0, 4).long()", "np.arange(4)"])
def test_left_alone(code):
    rule.assert_leaves(code)
