import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("mask-as-type")


def test_rewritten():
    rule.assert_rewrites(
        """
        x = torch.rand(3)
        counts = (x > 0).new(3).fill_(2)
        """,
        """
        x = torch.rand(3)
        counts = (x > 0).byte().new(3).fill_(2)
        """,
    )


@pytest.mark.parametrize("code", ["m = torch.rand(4, 3); (m > 0).type_as(m)", "m = torch.rand(4, 3); m.new(2)"])
def test_left_alone(code):
    rule.assert_leaves(code)
