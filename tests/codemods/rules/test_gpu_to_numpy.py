import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("gpu-to-numpy")


def test_rewritten():
    rule.assert_rewrites(
        "mean = np.mean(torch.rand(3).cuda())",
        "mean = np.mean(torch.rand(3).cuda().cpu())",
    )


@pytest.mark.parametrize("code", ["np.array(torch.rand(3))", "np.array(torch.rand(3).cuda().cpu())"])
def test_left_alone(code):
    rule.assert_leaves(code)
