import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("module-name-dots")


def test_rewritten():
    rule.assert_rewrites(
        """
        block = nn.Sequential()
        block.add_module("conv.2", nn.Conv2d(1, 1, 1))
        """,
        """
        block = nn.Sequential()
        block.add_module("conv2", nn.Conv2d(1, 1, 1))
        """,
    )


@pytest.mark.parametrize("code", ["nn.Sequential().add_module('norm1', nn.ReLU())", "print('norm.1')"])
def test_left_alone(code):
    rule.assert_leaves(code)
