import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("scalar-cast")


def test_rewritten():
    rule.assert_rewrites(
        "shifted = torch.LongTensor([1, 2]) + 0.5",
        "shifted = torch.LongTensor([1, 2]) + int(0.5)",
    )


@pytest.mark.parametrize(
    "code",
    ["m = torch.rand(4, 3); m * 2.5", "Variable(torch.LongTensor([1])) * 2", "torch.LongTensor([1, 2]).sum() * 0.5"],
)
def test_left_alone(code):
    rule.assert_leaves(code)
