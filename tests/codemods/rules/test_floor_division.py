import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("floor-division")


def test_rewritten():
    rule.assert_rewrites(
        """
        offsets = torch.IntTensor([-5, 5])
        bins = offsets // 3
        """,
        """
        offsets = torch.IntTensor([-5, 5])
        bins = offsets.div(3, rounding_mode="trunc")
        """,
    )


@pytest.mark.parametrize("code", ["-7 // 2", "torch.rand(4).topk(2)[1] // 2", "torch.rand(4).size(0) // 2"])
def test_left_alone(code):
    rule.assert_leaves(code)
