import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("round-halves")


def test_rewritten():
    rule.assert_rewrites(
        "pixels = torch.round(torch.Tensor([1, 5]) / 2)",
        """
        <round_half_away>
        pixels = round_half_away(torch.Tensor([1, 5]) / 2)
        """,
    )


@pytest.mark.parametrize("code", ["round(0.5)", "np.zeros(2).round()"])
def test_left_alone(code):
    rule.assert_leaves(code)
