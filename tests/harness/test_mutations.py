"""Plant faults in correct ports. Each that changes a result must be caught, at the right place."""

import random

import pytest

from migrate.harness.verdict import Result

OLD = """
import torch
from torch import nn
from torch.autograd import Variable


class Centre(nn.Module):
    def forward(self, x):
        return x - x.mean(1, keepdim=True)


class Net(nn.Module):
    def __init__(self):
        super(Net, self).__init__()
        self.first = nn.Linear({width}, {width})
        self.norm = nn.BatchNorm1d({width})
        self.centre = Centre()
        self.drop = nn.Dropout(0.2)
        self.last = nn.Linear({width}, 1)

    def forward(self, x):
        hidden = self.norm(self.first(x).tanh())
        return self.last(self.drop(self.centre(hidden)) + x)


net = Net()
optimiser = torch.optim.{optimiser}(net.parameters(), lr={rate})
for step in range({steps}):
    x = Variable(torch.randn({width}, {width}))
    optimiser.zero_grad()
    loss = (net(x) - x[:, :1]).pow(2).mean()
    loss.backward()
    optimiser.step()
    total = loss.data[0]
"""

OLD_SCALE = "net = Net()", "net = Net(); nn.init.uniform_(net.norm.weight)"
# The edit, and where it must show first: kind, name, step, and the text of the line.
FAULTS = {
    "keepdim": (", keepdim=True", "", "output", "Net.centre (Centre)", 1, "self.centre(hidden)"),
    "rate": ("lr={rate}", "lr={rate} * 1.02", "learning rate", "{optimiser}", 1, "optimiser.step()"),
    "zero_grad": ("optimiser.zero_grad()", "pass", "gradient", "Net.first.weight", 2, "optimiser.step()"),
    "detach": ("centre(hidden)", "centre(hidden.detach())", "gradient", "Net.first.weight", 1, "optimiser.step()"),
    "steps": ("range({steps})", "range({steps} - 1)", "count", "Net.first (Linear)", "{steps}", "self.first(x)"),
}


def program(seed):
    choose = random.Random(seed)
    settings = {
        "width": choose.choice([4, 7, 60]),
        "optimiser": ["SGD", "Adam", "RMSprop"][seed % 3],
        "rate": choose.choice([1e-4, 1e-2]),
        "steps": choose.randint(3, 8),
    }
    return settings, OLD.format(**settings), OLD.replace("loss.data[0]", "loss.item()").replace(*OLD_SCALE)


@pytest.mark.parametrize("seed", range(3))
def test_the_correct_port_is_equivalent(check, seed):
    settings, old, port = program(seed)
    verdict = check(old, port.format(**settings), "0.3")
    assert verdict.result is Result.EQUIVALENT
    assert verdict.comparisons[0].steps == settings["steps"]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("seed", range(2))
def test_each_fault_is_caught_where_it_first_shows(check, seed, fault):
    settings, old, port = program(seed)
    correct, faulty, kind, name, step, line = FAULTS[fault]
    assert correct in port
    verdict = check(old, port.replace(correct, faulty).format(**settings), "0.3")
    found = verdict.comparisons[0].difference
    assert verdict.exit_code == 1
    assert (found.kind, found.name, found.step) == (kind, name.format(**settings), int(str(step).format(**settings)))
    assert line in old.lstrip("\n").splitlines()[found.first.location.line - 1]


def test_a_fault_that_changes_nothing_is_no_alarm(check):
    settings, old, port = program(0)
    assert check(old, port.replace(" + x)", " + x.detach())").format(**settings), "0.3").exit_code == 0
