import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("empty-test")


def test_rewritten():
    rule.assert_rewrites(
        """
        hits = (torch.rand(5) > 2).nonzero()
        is_empty = len(hits.size()) == 0
        """,
        """
        hits = (torch.rand(5) > 2).nonzero()
        is_empty = hits.numel() == 0
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4, 3); ok = m.dim() == 2",
        "ok = len(np.zeros(3).shape) == 0",
        "m = torch.rand(4, 3); ok = m.dim() > 2",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
