import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("loss-reduction")


@pytest.mark.parametrize(
    "code",
    [
        "nn.MSELoss(reduction='sum')",
        "dict(size_average=False)",
        "class Loss(nn.Module):\n    def __init__(self):\n        self.size_average = False",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("nn.NLLLoss(size_average=False, reduce=False)", 'nn.NLLLoss(reduction="none")'),
        ("def f(x, mean):\n    F.l1_loss(x, x, size_average=mean)\nf(1, True); f(1, False)", 'def f(x, mean):\n    F.l1_loss(x, x, reduction="mean" if mean else "sum")\nf(1, True); f(1, False)'),
        ("def f(x, mean):\n    F.l1_loss(x, x, size_average=mean)", 'def f(x, mean):\n    F.l1_loss(x, x, reduction="mean" if mean in (True, None) else "sum")'),
    ],
)  # fmt: skip
def test_rewritten(before, after):
    rule.assert_rewrites(before, after)
