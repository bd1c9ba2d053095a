import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("bool-list-index")


def test_rewritten():
    rule.assert_rewrites(
        """
        keep = [False, True]
        rows = torch.rand(2, 3)[keep]
        """,
        """
        keep = [False, True]
        rows = torch.rand(2, 3)[list(map(int, keep))]
        """,
    )


@pytest.mark.parametrize("code", ["torch.rand(3)[[1, 0, 1]]", "np.zeros(3)[[True, False, True]]"])
def test_left_alone(code):
    rule.assert_leaves(code)
