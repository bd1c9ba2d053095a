import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("ragged-array")


def test_rewritten():
    rule.assert_rewrites(
        """
        rows = [(1,), (2, 3)]
        runs = np.asarray(rows)
        """,
        """
        rows = [(1,), (2, 3)]
        runs = np.asarray(rows, dtype=object)
        """,
    )


@pytest.mark.parametrize("code", ["np.array([[1, 2], [3, 4]])", "def stack(rows):\n    return np.array(rows)"])
def test_left_alone(code):
    rule.assert_leaves(code)
