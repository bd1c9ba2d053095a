import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("scheduler-order")


@pytest.mark.parametrize(
    "code",
    [
        "s = torch.optim.lr_scheduler.StepLR(None, 2); s.step(3)",
        "s = torch.optim.lr_scheduler.ReduceLROnPlateau(None); s.step(1.0)",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
