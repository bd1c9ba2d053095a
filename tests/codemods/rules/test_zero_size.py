import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("zero-size")


def test_reported():
    rule.assert_reports(
        "padding = torch.ones(3, 0, 2)", "review", "the zero ended the shape in 0.3, so this tensor was not empty"
    )


@pytest.mark.parametrize("code", ["torch.zeros(0)", "torch.zeros(0, 4)", "np.zeros((2, 0))"])
def test_left_alone(code):
    rule.assert_leaves(code)
