import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("infinity-norm")


def test_reported():
    rule.assert_reports(
        "largest = torch.norm(torch.rand(3), float('inf'))",
        "review",
        "0.3 gave 1 for the infinity norm, which was a bug",
    )


@pytest.mark.parametrize("code", ["m = torch.rand(4, 3); m.norm(2)", "np.linalg.norm(np.zeros(2), np.inf)"])
def test_left_alone(code):
    rule.assert_leaves(code)
