import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("integer-division")


def test_rewritten():
    rule.assert_rewrites(
        """
        rows = torch.rand(12).max(0)[1] / 4
        steps = torch.LongTensor([-3]).div(2)
        """,
        """
        rows = torch.rand(12).max(0)[1] // 4
        steps = torch.LongTensor([-3]).div(2, rounding_mode="trunc")
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4, 3); m / 2",
        "7 / 2",
        "np.arange(3) / 2",
        "torch.LongTensor([1, 2]).sum() / 3",
        "def f(a, b):\n    return a / b",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
