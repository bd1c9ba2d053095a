"""`--before-python`. Set TORCH_MIGRATE_OLD_PYTHON to an interpreter with an old torch to run against it."""

import os
from textwrap import dedent

import pytest

from migrate.report.verdict_text import verdict_text

OLD_PYTHON = os.environ.get("TORCH_MIGRATE_OLD_PYTHON")
pytestmark = pytest.mark.skipif(not OLD_PYTHON, reason="TORCH_MIGRATE_OLD_PYTHON names no old installation")

PROGRAM = """
from __future__ import print_function
import torch
from torch import nn
from torch.autograd import Variable
from torch.utils.data import DataLoader, TensorDataset
net = nn.Sequential(nn.Linear(6, 64), nn.BatchNorm1d(64), nn.ReLU(), nn.Dropout(0.3), nn.Linear(64, 3))
net[1].weight.data.uniform_()
optimiser = torch.optim.Adam(net.parameters(), 0.01)
loader = DataLoader(TensorDataset(torch.randn(80, 6), torch.LongTensor(80).random_(3)), 40, shuffle=True)
for epoch in range(10):
    for x, y in loader:
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(net(Variable(x)), Variable(y))
        loss.backward()
        optimiser.step()
    print(epoch, loss, torch.multinomial(net(Variable(x[:2])).exp(), 1))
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


def test_the_cause_is_named(check_in_new_processes):
    verdict = check_in_new_processes("import torch\nprint(torch.LongTensor([7, 9]) / 2)", before_python=OLD_PYTHON)
    is_imitated = "torch 0." in verdict.before_runtime
    assert [cause.name for cause in verdict.comparisons[0].difference.causes][:1] == ["integer-division"] * is_imitated


SHARED_DRAWS = {
    "dropout between recurrent layers": """
        rnn = nn.LSTM(3, 4, 3, dropout=0.4, bidirectional=True, batch_first=True)
        print(rnn(Variable(torch.randn(2, 5, 3)))[0].data.abs().sum())
    """,
    "a loader's workers": """
        class Noisy(torch.utils.data.Dataset):
            def __len__(self): return 4
            def __getitem__(self, index): return torch.rand(1) + random.random() + np.random.rand()
        for workers in (0, 2, 2):
            print([batch.tolist() for batch in torch.utils.data.DataLoader(Noisy(), 2, True, num_workers=workers)])
        print(torch.rand(1).tolist())
    """,
    "a layer that only today resets": """
        net = nn.Sequential(nn.Linear(4, 6), nn.PReLU(), nn.Linear(6, 1))
        print(torch.bernoulli(net(Variable(torch.randn(9, 4))).sigmoid()).data.tolist())
    """,
}


@pytest.mark.parametrize("name", SHARED_DRAWS)
def test_draws_are_shared(check_in_new_processes, name):
    imports = "import random, numpy as np, torch, torch.utils.data\nfrom torch import nn\nfrom torch.autograd import Variable\n"
    verdict = check_in_new_processes(imports + dedent(SHARED_DRAWS[name]), before_python=OLD_PYTHON)
    assert verdict.exit_code == 0, verdict_text(verdict)
