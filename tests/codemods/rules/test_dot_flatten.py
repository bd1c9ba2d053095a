import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("dot-flatten")


def test_rewritten():
    rule.assert_rewrites(
        "overlap = torch.dot(Variable(torch.rand(2, 2)), Variable(torch.rand(2, 2)))",
        "overlap = torch.dot(Variable(torch.rand(2, 2)).reshape(-1), Variable(torch.rand(2, 2)).reshape(-1))",
    )


@pytest.mark.parametrize("code", ["torch.rand(3).dot(torch.rand(3))", "np.zeros((2, 2)).dot(np.zeros((2, 2)))"])
def test_left_alone(code):
    rule.assert_leaves(code)
