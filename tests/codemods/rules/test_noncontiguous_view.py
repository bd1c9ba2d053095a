import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("noncontiguous-view")


def test_rewritten():
    rule.assert_rewrites(
        "flat = torch.rand(2, 3, 4).permute(2, 0, 1).clone().view(4, -1)",
        "flat = torch.rand(2, 3, 4).permute(2, 0, 1).clone().reshape(4, -1)",
    )


@pytest.mark.parametrize(
    "code", ["m = torch.rand(4, 3); (m * 2).view(-1)", "m = torch.rand(4, 3); (m.t() * 2).contiguous().view(-1)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
