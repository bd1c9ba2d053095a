"""Tests that a project makes of what torch has."""

import pytest

from tests.support import migrated

STAND_IN = """
    import torch
    if not hasattr(torch, "no_grad"):
        torch.no_grad = "the project's own"
    weight = torch.nn.Parameter(torch.ones(1))
    (weight * 2).backward()
    torch.optim.SGD([weight], 1).step()
    print(hasattr(torch, "no_grad"), torch.no_grad, weight.data.tolist())
"""
IN_0_4 = """
    import torch
    class Net(torch.nn.Module):
        def buffers(self): ...
    x = torch.ones(1)
    print([hasattr(torch, name) for name in ("no_grad", "index_select", "bool", "cholesky")])
    print([hasattr(x, name) for name in ("item", "masked_fill_", "bool")])
    print(hasattr(Net(), "buffers"), hasattr(torch.nn.ReLU(), "buffers"))
"""


def test_a_stand_in_for_a_later_name_does_not_reach_torch(launch, tmp_path):
    result = launch(tmp_path, "--from", "0.3", "main.py", files={"main.py": STAND_IN})
    assert result.stdout == "True the project's own [-1.0]\n", result.stderr


def test_the_names_of_0_4(launch, tmp_path):
    result = launch(tmp_path, "--from", "0.4", "main.py", files={"main.py": IN_0_4})
    assert result.stdout == "[True, True, False, False]\n[True, True, False]\nTrue False\n", result.stderr


@pytest.mark.parametrize(
    ("release", "test", "is_reported"),
    [
        ("0.3", "hasattr(torch, 'no_grad')", True),
        ("0.3", "getattr(F, 'interpolate', F.upsample)", True),
        ("0.3", "hasattr(torch.ones(1), 'item')", True),
        ("0.3", "hasattr(torch.ones(1), 'my_mark')", False),
        ("0.3", "hasattr(torch, 'cat')", False),
        ("0.4", "hasattr(torch, 'no_grad')", False),
    ],
)
def test_only_a_test_for_a_later_name_is_reported(release, test, is_reported):
    assert ("version-test" in migrated(f"r = {test}", release).rules("review")) == is_reported


def test_a_layer_whose_forward_is_called_directly_keeps_volatile(launch, tmp_path):
    program = (
        "import torch\nx = torch.autograd.Variable(torch.ones(1, 1, 2), volatile=True)\n"
        "print(torch.nn.LSTM(2, 2).forward(x)[0].volatile)"
    )
    run = launch(tmp_path, "--from", "0.3", "main.py", files={"main.py": program})
    assert run.stdout == "True\n", run.stderr
