import importlib

import pytest

from tests.support import RULES, migrated, run

MODEL = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(2, 2), nn.Linear(2, 2)
        self.b.weight = self.a.weight

    def size(self):
        return sum(p.numel() for p in self.parameters())

    def forward(self):
        return self.size(), [name for name, _ in self.named_parameters()]

net = Net()
count = len(list(net.parameters()))
"""


@pytest.fixture
def replica_of(monkeypatch):
    """By torch's own `replicate`, whose one need of a GPU is the broadcast."""
    module = importlib.import_module("torch.nn.parallel.replicate")
    monkeypatch.setattr(module, "_broadcast_coalesced_reshape", lambda tensors, *_, **__: [[t * 1 for t in tensors]])
    return lambda net: module.replicate(net, [0])[0]


def test_a_replica_lists_the_parameters_that_its_module_does(replica_of):
    result = migrated(MODEL + "nn.DataParallel(net)", "0.4", [RULES["replica-parameters"]])
    untouched, net = run(migrated(MODEL, "0.4", []).text)["net"], run(result.text)["net"]
    assert replica_of(untouched)() == (0, [])
    assert replica_of(net)() == net() == (8, ["a.weight", "a.bias", "b.bias"])
    assert "len(list(net.parameters()))" in result.text


def test_nothing_changes_without_data_parallel():
    assert not migrated(MODEL, "0.4", [RULES["replica-parameters"]]).findings
