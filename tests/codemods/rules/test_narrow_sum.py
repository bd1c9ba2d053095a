import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("narrow-sum")


def test_rewritten():
    rule.assert_rewrites(
        "counts = torch.ByteTensor([[200, 100]]).sum(1)",
        "counts = torch.ByteTensor([[200, 100]]).sum(1, dtype=torch.uint8)",
    )


@pytest.mark.parametrize("code", ["m = torch.rand(4, 3); (m > 0).sum()", "m = torch.rand(4, 3); (m > 0).long().sum(1)"])
def test_left_alone(code):
    rule.assert_leaves(code)
