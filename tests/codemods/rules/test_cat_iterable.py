import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("cat-iterable")


def test_rewritten():
    rule.assert_rewrites(
        "joined = torch.cat((torch.rand(2, 1) for _ in range(3)), 1)",
        "joined = torch.cat(list(torch.rand(2, 1) for _ in range(3)), 1)",
    )


@pytest.mark.parametrize("code", ["torch.cat([torch.rand(2)] * 2)", "torch.cat((torch.rand(2), torch.rand(2)))"])
def test_left_alone(code):
    rule.assert_leaves(code)
