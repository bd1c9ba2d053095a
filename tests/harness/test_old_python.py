"""`--before-python`. Set TORCH_MIGRATE_OLD_PYTHON to an interpreter with an old torch to run against it."""

import os

import pytest

from migrate.report.verdict_text import verdict_text

OLD_PYTHON = os.environ.get("TORCH_MIGRATE_OLD_PYTHON")
pytestmark = pytest.mark.skipif(not OLD_PYTHON, reason="TORCH_MIGRATE_OLD_PYTHON names no old installation")

PROGRAM = """
from __future__ import print_function
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
net = nn.Sequential(nn.Linear(6, 64), nn.BatchNorm1d(64), nn.ReLU(), nn.Dropout(0.3), nn.Linear(64, 3))
optimiser = torch.optim.Adam(net.parameters(), 0.01)
loader = DataLoader(TensorDataset(torch.randn(80, 6), torch.LongTensor(80).random_(3)), 40, shuffle=True)
for epoch in range(10):
    for x, y in loader:
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(net(x), y)
        loss.backward()
        optimiser.step()
    print(epoch, loss, torch.multinomial(net(x[:2]).exp(), 1))
torch.save({"net": net.state_dict(), "optimiser": optimiser.state_dict()}, "net.pt")
"""


def test_an_unseeded_script_equals_itself_on_todays_torch(check_in_new_processes):
    verdict = check_in_new_processes(PROGRAM, before_python=OLD_PYTHON)
    assert verdict.exit_code == 0, verdict_text(verdict)
    assert verdict.comparisons[0].steps == 20 and OLD_PYTHON in verdict.before_runtime


def test_a_fault_is_caught(check_in_new_processes):
    verdict = check_in_new_processes(PROGRAM, PROGRAM.replace("0.3", "0.31"), before_python=OLD_PYTHON)
    assert verdict.exit_code == 1 and "Dropout" in verdict.comparisons[0].difference.name


def test_the_old_installation_gives_its_own_results(check_in_new_processes):
    program = "import torch\nprint(torch.LongTensor([7, 9]) / 2)"
    assert check_in_new_processes(program, before_python=OLD_PYTHON).exit_code == 1
    assert check_in_new_processes(program, program.replace("/", "//"), before_python=OLD_PYTHON).exit_code == 0
