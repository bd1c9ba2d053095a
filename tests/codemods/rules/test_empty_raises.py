import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("empty-raises")


def test_rewritten():
    rule.assert_rewrites(
        """
        hits = (torch.rand(3, 2) > 2).nonzero()
        try:
            columns = hits[:, 1]
        except:
            columns = None
        """,
        """
        <raise_if_empty>
        hits = (torch.rand(3, 2) > 2).nonzero()
        try:
            columns = raise_if_empty(hits)[:, 1]
        except:
            columns = None
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "try:\n    torch.rand(3, 2)[:, 0]\nexcept Exception:\n    pass",
        "try:\n    (torch.rand(3) > 2).nonzero()[:, 0]\nexcept KeyError:\n    pass",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
