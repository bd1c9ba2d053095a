import math
import warnings

import pytest

from tests.codemods.rules.alone import Alone
from tests.support import WITH_TIDYING, migrated, run

rule = Alone("scheduler-order")


@pytest.mark.parametrize(
    "code",
    [
        "s = torch.optim.lr_scheduler.StepLR(None, 2); s.step(3)",
        "s = torch.optim.lr_scheduler.ReduceLROnPlateau(None); s.step(1.0)",
        "def f(o):\n    unused = torch.optim.lr_scheduler.StepLR(o, 2)",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)


START = "o = torch.optim.SGD(nn.Linear(1, 1).parameters(), 1)\ns = torch.optim.lr_scheduler.StepLR(o, 2)\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("for e in range(5):\n    s.step()\n    o.step()", "for e in range(5):\n    o.step()\n    s.step()"),
        ("for e in range(1, 5):\n    o.step()\n    s.step()", "for e in range(1, 5):\n    o.step()\n    if e > 1:\n        s.step()"),
        ("s.step()", "s.last_epoch -= 1  # the first step() begins epoch 0\ns.step()"),
    ],
)  # fmt: skip
def test_rewritten(before, after):
    rule.assert_rewrites(START + before, START + after)


# What 0.4.1's get_lr() gave at each epoch, for a first rate of 1.
SCHEDULES = {
    "StepLR(o, 2, 0.5%s)": lambda epoch: 0.5 ** (epoch // 2),
    "MultiStepLR(o, [0, 1.5, 4], 0.5%s)": lambda epoch: 0.5 ** sum(each <= epoch for each in (0, 1.5, 4)),
    "ExponentialLR(o, 0.5%s)": lambda epoch: 0.5**epoch,
    "CosineAnnealingLR(o, 3, 0%s)": lambda epoch: (1 + math.cos(math.pi * epoch / 3)) / 2,
    "LambdaLR(o, lambda e: [1, 2, 3, 4, 5, 6][e]%s)": lambda epoch: epoch + 1,
}
# Each with the epochs whose rates `train` sees.
LOOPS = {
    "for e in range(6):\n    s.step()\n    train()": range(6),
    "for e in range(6):\n    s.step(e)\n    train()": range(6),
    "for e in range(6):\n    train()\n    s.step()": [0, *range(5)],
    "for e in range(6):\n    s.step()\n    train()\ntrain()": [*range(6), 5],
    "for e in range(6):\n    s.step()\n    train()\n    if e == 2:\n        continue": range(6),
    "for e in range(2, 6):\n    s.step()\n    train()": range(4),
    "for e in range(2, 6):\n    s.step(e)\n    train()": range(2, 6),
    "for e in range(6):\n    s.step()\n    train()\n    o.param_groups[0]['lr'] = 9": range(6),
    "s.last_epoch = 1\nfor e in range(4):\n    s.step()\n    train()": range(2, 6),
    "for _ in range(2):\n    for e in range(3):\n        s.step()\n        train()": range(6),
}


def rates_after_migration(schedule, loop, resumed=""):
    code = (
        "o = torch.optim.SGD(nn.Linear(1, 1).parameters(), 1)\nrates = []\n"
        "def train():\n    o.step()\n    rates.append(o.param_groups[0]['lr'])\n"
        f"{resumed}s = torch.optim.lr_scheduler.{schedule}\n{loop}"
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", ".*deprecated")
        return run(migrated(code, "0.4", WITH_TIDYING).text)["rates"]


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_the_rates_are_the_old_ones(schedule, loop):
    assert rates_after_migration(schedule % "", loop) == pytest.approx(list(map(SCHEDULES[schedule], LOOPS[loop])))


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_the_rates_on_resuming_are_the_old_ones(schedule):
    resumed = "start = 3\no.param_groups[0].update(lr=0.3, initial_lr=1)\n"
    loop = "for e in range(start, 6):\n    s.step()\n    train()"
    rates = rates_after_migration(schedule % ", last_epoch=start - 1", loop, resumed)
    assert rates == pytest.approx([SCHEDULES[schedule](epoch) for epoch in range(3, 6)])
