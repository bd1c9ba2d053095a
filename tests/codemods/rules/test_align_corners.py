import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("align-corners")


def test_rewritten():
    rule.assert_rewrites(
        "y = F.upsample(Variable(torch.rand(1, 1, 2, 2)), size=5, mode='bilinear')",
        "y = F.upsample(Variable(torch.rand(1, 1, 2, 2)), size=5, mode='bilinear', align_corners=True)",
    )


@pytest.mark.parametrize("code", ["nn.Upsample(scale_factor=2)", "nn.Upsample(scale_factor=2, mode='nearest')"])
def test_left_alone(code):
    rule.assert_leaves(code)
