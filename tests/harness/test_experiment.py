"""All that makes the experiment is compared, and tidying is no difference."""

import pytest

from migrate.report.verdict_text import verdict_text

PROGRAM = """
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super(Net, self).__init__()
        self.fc1 = nn.Linear(4, 6)
        self.fc2 = nn.Linear(6, 1)
        self.norm = nn.BatchNorm1d(6, momentum=0.1)
        nn.init.constant_(self.norm.weight, 1)
        self.register_buffer("seen", torch.zeros(1))

    def forward(self, x):
        self.seen += 1 if self.training else 0
        return self.fc2(self.norm(self.fc1(x)).relu())


def train():
    net = Net()
    optimiser = torch.optim.SGD(net.parameters(), lr=1e-3, momentum=0.9, weight_decay=1e-4)
    scheduler = torch.optim.lr_scheduler.MultiStepLR(optimiser, [30, 60], gamma=0.1)
    for epoch in range(3):
        BEFORE
        optimiser.zero_grad()
        net(torch.randn(5, 4)).pow(2).mean().backward()
        optimiser.step()
        AFTER
    net.eval()
    with torch.no_grad():
        x = torch.ones(2, 4)
        print(net(x).sum().item(), net(x).max().item())
    torch.save([net.state_dict(), optimiser.state_dict()], "net.pt")


train()
"""
OLD = PROGRAM.replace("BEFORE", "scheduler.step()").replace("AFTER", "")
PORT = PROGRAM.replace("BEFORE", "").replace("AFTER", "scheduler.step()")
LAYERS = "        self.fc1 = nn.Linear(4, 6)\n", "        self.fc2 = nn.Linear(6, 1)\n"
IN_CHILDREN = """
if __name__ == "__main__":
    children = [torch.multiprocessing.get_context("fork").Process(target=train) for _ in range(2)]
    [child.start() for child in children], [child.join() for child in children]
"""


@pytest.mark.parametrize(
    ("right", "wrong", "summary"),
    [
        (", weight_decay=1e-4", "", "the weight_decay of SGD differs"),
        ("momentum=0.1", "momentum=0.1001", "the momentum of Net.norm (BatchNorm1d) differs"),
        ("gamma=0.1", "gamma=0.2", "the gamma of MultiStepLR differs"),
        ("[30, 60]", "[30, 61]", "the epochs to each milestone of MultiStepLR differs"),
        ("self.seen += 1", "self.seen += 2", "the buffer seen of Net differs"),
        ("torch.no_grad()", "torch.enable_grad()", "Net now builds a graph for gradients"),
    ],
)
def test_what_acts_slowly_is_a_difference_at_once(check, right, wrong, summary):
    assert check(OLD, PORT.replace(right, wrong)).comparisons[0].reason == summary


def test_state_that_is_lost_shows(check):
    resumed = "    for p in net.parameters(): optimiser.state[p]['tally'] = p.detach() * {}\n    for epoch"
    verdict = check(OLD.replace("    for epoch", resumed.format(1)), PORT.replace("    for epoch", resumed.format(0)))
    assert verdict.comparisons[0].reason == "the optimiser's tally for Net.fc1.weight differs"


@pytest.mark.parametrize(
    "tidied",
    [
        PORT.replace("fc1", "hidden").replace("fc2", "head"),
        PORT.replace("".join(LAYERS), "".join(reversed(LAYERS))),
        PORT.replace("print(net(x).sum().item(), net(x).max", "y = net(x)\n        print(y.sum().item(), y.max"),
    ],
    ids=["renamed", "reordered", "one call for two"],
)
def test_tidying_is_no_difference(check, tidied):
    verdict = check(OLD, tidied)
    assert verdict.exit_code == 0, verdict_text(verdict)


def test_training_in_children_is_compared(check):
    old, port = (
        text.replace("\ntrain()\n", IN_CHILDREN).replace('"net.pt"', "__import__('io').BytesIO()")
        for text in (OLD, PORT)
    )
    verdict = check(old, port)
    assert (verdict.exit_code, verdict.comparisons[0].steps) == (0, 6), verdict_text(verdict)
    assert check(old, port.replace("pow(2)", "pow(4)")).comparisons[0].difference.kind == "loss"


KINKED = """
import torch
weights = torch.nn.Parameter(torch.linspace(1, 2, 1000))
optimiser = torch.optim.SGD([weights], lr=0)
for step in range(12):
    shift = torch.zeros(1000)
    shift[0] = -1 + {nudge} if step == 5 else 0
    optimiser.zero_grad()
    (weights + shift).relu().sum().mul({rounding}).backward()
    weights.grad[1] *= {slip} if step == 5 else 1
    optimiser.step()
"""


def test_a_gradient_is_excused_only_where_a_kink_tipped_over(check):
    old = KINKED.format(nudge=1e-6, rounding=1, slip=1)
    tipped = check(old, KINKED.format(nudge=-1e-6, rounding=1 + 2e-7, slip=1))
    assert tipped.exit_code == 0 and any("at 1 steps rounding tipped" in note for note in tipped.comparisons[0].notes)
    assert check(old, KINKED.format(nudge=1e-6, rounding=1 + 2e-7, slip=0)).exit_code == 1
