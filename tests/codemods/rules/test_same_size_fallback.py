import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("same-size-fallback")


def test_rewritten():
    rule.assert_rewrites(
        """
        grid = torch.rand(2, 3)
        grid.copy_(torch.rand(6))
        """,
        """
        grid = torch.rand(2, 3)
        grid.copy_(torch.rand(6).reshape_as(grid))
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4, 3); m + torch.rand(3)",
        "torch.rand(4, 1) + torch.rand(4)",
        "m = torch.rand(4, 3); m.copy_(torch.rand(3))",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
