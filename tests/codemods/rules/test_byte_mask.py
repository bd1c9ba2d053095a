import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("byte-mask")


def test_rewritten():
    rule.assert_rewrites(
        """
        mask = torch.ones(3).byte()
        kept = torch.rand(3).masked_select(mask)
        """,
        """
        mask = torch.ones(3).bool()
        kept = torch.rand(3).masked_select(mask)
        """,
    )


@pytest.mark.parametrize(
    "code", ["m = torch.rand(4, 3); m.masked_fill_(m > 0, 0)", "torch.rand(2)[torch.ByteTensor([1, 0])]"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
