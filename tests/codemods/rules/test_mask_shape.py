import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("mask-shape")


def test_rewritten():
    rule.assert_rewrites(
        """
        grid = torch.rand(2, 3)
        picked = grid[torch.rand(6) > 0.5]
        """,
        """
        grid = torch.rand(2, 3)
        picked = grid[(torch.rand(6) > 0.5).reshape_as(grid)]
        """,
    )


@pytest.mark.parametrize("code", ["m = torch.rand(4, 3); m[m > 0] = 1", "a = np.zeros((2, 3)); a[np.zeros(2) > 0]"])
def test_left_alone(code):
    rule.assert_leaves(code)
