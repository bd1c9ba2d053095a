import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("upsample-scale")


def test_rewritten():
    rule.assert_rewrites(
        "y = F.interpolate(torch.rand(1, 1, 5, 5), scale_factor=1.5, mode='nearest')",
        "y = F.interpolate(torch.rand(1, 1, 5, 5), scale_factor=1.5, mode='nearest', recompute_scale_factor=True)",
    )


@pytest.mark.parametrize("code", ["nn.Upsample(scale_factor=2)", "nn.Upsample(size=5)"])
def test_left_alone(code):
    rule.assert_leaves(code)
