import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("modulo-in-place")


def test_rewritten():
    rule.assert_rewrites(
        """
        angles = torch.rand(3)
        angles %= 0.5
        """,
        """
        angles = torch.rand(3)
        angles = angles % 0.5
        """,
    )


@pytest.mark.parametrize("code", ["n = 7; n %= 3", "text = '%d'; text %= 3"])
def test_left_alone(code):
    rule.assert_leaves(code)
