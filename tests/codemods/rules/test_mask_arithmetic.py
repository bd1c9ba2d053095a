import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("mask-arithmetic")


def test_rewritten():
    rule.assert_rewrites(
        """
        x = torch.rand(4)
        sign = (x > 0.5) - (x < 0.5)
        """,
        """
        x = torch.rand(4)
        sign = (x > 0.5).byte() - (x < 0.5).byte()
        """,
    )


@pytest.mark.parametrize("index", ["torch.LongTensor([0, 1])", "[0, 1]"])
def test_a_comparison_is_stored_in_bytes(index):
    start = f"kept = torch.ones(4).byte()\nkept[{index}] = "
    rule.assert_rewrites(start + "torch.rand(2) > 0", start + "(torch.rand(2) > 0).byte()")


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4, 3); 1 - m",
        "m = torch.rand(4, 3); ((m > 0) + (m < 1)).gt(0)",
        "m = torch.rand(4, 3); (m > 0) * (m < 1)",
        "m = torch.rand(4, 3); 1 - (m > 0).float()",
        "1 - (3 > 2)",
        "kept = torch.ones(4).byte(); kept[:2] = torch.rand(2) > 0",
        "kept = torch.rand(4) > 0; kept[torch.LongTensor([0, 1])] = torch.rand(2) > 0",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
