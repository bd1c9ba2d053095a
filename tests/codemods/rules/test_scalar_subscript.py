import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("scalar-subscript")


def test_rewritten():
    rule.assert_rewrites(
        "total = Variable(torch.rand(3)).sum().data[0]",
        "total = Variable(torch.rand(3)).sum().item()",
    )


@pytest.mark.parametrize(
    "code",
    [
        "Variable(torch.rand(4, 3)).data[0]",
        "np.array([7, 1], dtype=np.uint8).data[0]",
        "class Corpus:\n    def __init__(self):\n        self.data = [1]\n    def first(self):\n        return self.data[0]",
        "loss = F.nll_loss(Variable(torch.rand(4, 3)), Variable(torch.LongTensor(4)), reduce=False); loss.data[0]",
        "torch.rand(4, 3).max(1)[0]",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
