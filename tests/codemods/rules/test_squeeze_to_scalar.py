import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("squeeze-to-scalar")


def test_rewritten():
    rule.assert_rewrites(
        """
        hits = torch.nonzero(torch.rand(5) > 0.5).squeeze()
        count = len(hits)
        """,
        """
        hits = torch.nonzero(torch.rand(5) > 0.5).squeeze(1)
        count = len(hits)
        """,
    )


@pytest.mark.parametrize(
    "code", ["torch.rand(1, 4, 3).squeeze()", "np.zeros((1, 1)).squeeze()", "(torch.rand(3) > 0).nonzero().squeeze(1)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
