import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("assignment-shape")


def test_rewritten():
    rule.assert_rewrites(
        """
        values = torch.zeros(8, 1)
        values[:4] = torch.ones(4)
        """,
        """
        values = torch.zeros(8, 1)
        values[:4] = torch.ones(4).unsqueeze(1)
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4, 3); m[:] = torch.rand(3)",
        "m = torch.rand(4, 3); m[0] = torch.rand(1, 3)",
        "d = {}; d[0] = torch.rand(4, 1); d[0] = torch.rand(4)",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
