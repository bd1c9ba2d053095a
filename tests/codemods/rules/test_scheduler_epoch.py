import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("scheduler-epoch")
START = "o = torch.optim.SGD(nn.Linear(1, 1).parameters(), 1)\ns = torch.optim.lr_scheduler.StepLR(o, 2)\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("for e in range(5):\n    s.step(e)\n    o.step()", "for e in range(5):\n    o.step()\n    s.step()"),
        ("for e in range(5):\n    o.step()\n    s.step(e)", "for e in range(5):\n    o.step()\n    if e > 0:\n        s.step()"),
    ],
)  # fmt: skip
def test_counted_from_zero(before, after):
    rule.assert_rewrites(START + before, START + after)


def test_resumed():
    loop = "for e in range(3, 5):\n    %s\n    o.step()"
    rule.assert_rewrites(START + loop % "s.step(e)", "<set_epoch>\n" + START + loop % "set_epoch(s, e)")


@pytest.mark.parametrize(
    "code", [START + "s.step()", "s = torch.optim.lr_scheduler.ReduceLROnPlateau(None)\ns.step(1.0)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)


@pytest.mark.parametrize(
    "change", ["s = torch.optim.lr_scheduler.StepLR(torch.optim.SGD(ps, 1), 2)", "s.base_lrs[0] = 0.5", "s.gamma = 0.5"]
)
def test_a_schedule_that_changes_in_the_loop_is_set_from_the_epoch(change):
    loop = "for e in range(5):\n    %s\n    o.step()\n    if e == 2:\n        " + change
    rule.assert_rewrites(START + loop % "s.step(e)", "<set_epoch>\n" + START + loop % "set_epoch(s, e)")
