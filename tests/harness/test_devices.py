"""The tests marked `cuda` need a GPU: `pytest -m cuda`."""

import pytest

from migrate.errors import UserError
from migrate.harness import verification
from migrate.report.verdict_text import verdict_text

PROGRAM = """
import torch
from torch import nn
from torch.autograd import Variable
net = nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.Tanh(), nn.Dropout(0.3), nn.Conv2d(4, 1, 3)).cuda()
optimiser = torch.optim.SGD(net.parameters(), 0.1)
for _ in range(3):
    optimiser.zero_grad()
    loss = net(Variable(torch.cuda.FloatTensor(5, 1, 8, 8).normal_())).pow(2).mean()
    loss.backward()
    optimiser.step()
    print(loss.data[0])
"""
PORT = (
    PROGRAM.replace("data[0]", "item()")
    .replace("cuda.FloatTensor(5, 1, 8, 8).normal_()", "randn(5, 1, 8, 8, device='cuda')")
    .replace("optimiser =", "nn.init.uniform_(net[1].weight); optimiser =")
)


def test_without_a_gpu_cuda_is_never_reported_as_run(check, monkeypatch):
    monkeypatch.setattr(verification, "has_gpu", lambda: False)
    with pytest.raises(UserError, match="no GPU"):
        check(PROGRAM, devices=["cuda"])
    verdict = check(PROGRAM, PORT, "0.3", devices=[])
    assert verdict.exit_code == 0
    assert "CUDA: not run" in verdict_text(verdict) and "CUDA calls ran on the CPU" in verdict_text(verdict)


@pytest.mark.parametrize(("devices", "code"), [([], 0), (["cuda"], 2)])
def test_a_program_that_stays_on_the_cpu_proves_nothing_about_cuda(check, monkeypatch, devices, code):
    monkeypatch.setattr(verification, "has_gpu", lambda: True)
    verdict = check("import torch\nprint(torch.ones(2))", devices=devices)
    assert verdict.exit_code == code
    assert "CUDA: not run (the migrated program never put a tensor on the GPU)" in verdict_text(verdict)


@pytest.mark.cuda
def test_the_device_matrix(check_in_new_processes):
    verdict = check_in_new_processes(PROGRAM, PORT, "0.3", devices=["cpu", "cuda"])
    assert verdict.exit_code == 0 and verdict.devices["cuda"] == "ran", verdict_text(verdict)
    assert [(comparison.first, comparison.second) for comparison in verdict.comparisons] == [
        ("before on cpu", "after on cpu"),
        ("before on cuda", "after on cuda"),
        ("after on cpu", "after on cuda"),
    ]


@pytest.mark.cuda
def test_the_runtime_gives_old_results_on_cuda(check_in_new_processes):
    old = """
        import torch
        column, rows = torch.zeros(3, 1).long().cuda(), torch.LongTensor([0, 2]).cuda()
        column[rows] = torch.LongTensor([7, 9]).cuda()
        print((column / 2).tolist(), ((column > 0) + (column > 8)).tolist())
    """
    new = "import torch\ntorch.zeros(1).cuda()\nprint([[3], [0], [4]], [[1], [0], [2]])"
    verdict = check_in_new_processes(old, new, "0.3", devices=["cuda"])
    assert verdict.exit_code == 0, verdict_text(verdict)


@pytest.mark.cuda
def test_a_result_that_depends_on_the_device(check_in_new_processes):
    verdict = check_in_new_processes("import torch\nprint(torch.ones(1).cuda().is_cuda)", devices=["cpu", "cuda"])
    assert [comparison.result.value for comparison in verdict.comparisons] == ["equivalent", "equivalent", "different"]


@pytest.mark.cuda
def test_duplicate_indices_on_cuda(check_in_new_processes):
    program = """
        import torch
        A, i = torch.zeros(2, 2, 2).cuda(), torch.zeros(150).long().cuda()
        A[i, i, i] = torch.arange(150.).cuda()
        print(A[0, 0, 0])
    """
    verdict = check_in_new_processes(program, devices=["cuda"])
    assert [(hazard.name, hazard.location.line) for hazard in verdict.hazards] == [("duplicate-index", 3)]
