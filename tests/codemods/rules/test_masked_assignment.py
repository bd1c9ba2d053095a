import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("masked-assignment")


def test_rewritten():
    rule.assert_rewrites(
        """
        x = torch.Tensor([1, -2, -3])
        x[x < 0] = torch.zeros(3)
        """,
        """
        x = torch.Tensor([1, -2, -3])
        x.masked_scatter_(x < 0, torch.zeros(3))
        """,
    )


@pytest.mark.parametrize(
    "code", ["m = torch.rand(4, 3); m[m > 0] = m[m > 0] * 2", "m = torch.rand(4, 3); m[m > 0] = 0"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
