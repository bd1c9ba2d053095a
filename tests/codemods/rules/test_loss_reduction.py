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
