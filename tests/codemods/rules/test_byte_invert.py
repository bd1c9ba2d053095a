import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("byte-invert")


def test_rewritten():
    rule.assert_rewrites(
        """
        done = torch.zeros(3).byte()
        alive = ~done
        """,
        """
        done = torch.zeros(3).byte()
        alive = 1 - done
        """,
    )


@pytest.mark.parametrize("code", ["~(torch.rand(3) > 0)", "~(np.zeros(3) > 0)", "~5"])
def test_left_alone(code):
    rule.assert_leaves(code)
