import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("avg-pool-padding")


def test_rewritten():
    rule.assert_rewrites(
        "y = F.avg_pool2d(Variable(torch.rand(1, 1, 4, 4)), kernel_size=3, padding=1)",
        "y = F.avg_pool2d(Variable(torch.rand(1, 1, 4, 4)), kernel_size=3, padding=1, count_include_pad=False)",
    )


@pytest.mark.parametrize("code", ["m = torch.rand(4, 3); F.avg_pool2d(m, 2)", "nn.AvgPool2d(3, 1, 1)"])
def test_left_alone(code):
    rule.assert_leaves(code)
