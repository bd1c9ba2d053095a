import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("float-shift")


def test_rewritten():
    rule.assert_rewrites(
        "scaled = torch.rand(2) << 3",
        "scaled = torch.rand(2) * 2 ** 3",
    )


@pytest.mark.parametrize("code", ["torch.LongTensor([1]) << 2", "1 << 2"])
def test_left_alone(code):
    rule.assert_leaves(code)
