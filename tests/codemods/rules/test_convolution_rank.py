import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("convolution-rank")


def test_rewritten():
    rule.assert_rewrites(
        "mix = nn.Conv1d(2, 8, (3, 3))",
        "mix = nn.Conv2d(2, 8, (3, 3))",
    )


@pytest.mark.parametrize("code", ["nn.Conv1d(1, 1, (3,))", "nn.Conv1d(1, 1, 3)", "nn.Conv2d(1, 1, (1, 3))"])
def test_left_alone(code):
    rule.assert_leaves(code)
