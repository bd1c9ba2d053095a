import tempfile

import pytest

from migrate.errors import UserError
from migrate.harness.verdict import Location, Result
from migrate.harness.verification import verify
from migrate.release import Release
from migrate.report.verdict_json import verdict_document
from migrate.report.verdict_text import verdict_text

TRAINING = """
import torch
from torch import nn
net = nn.Sequential(nn.Linear(8, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1))
optimiser = torch.optim.SGD(net.parameters(), lr=0.2, momentum=0.9)
for step in range(STEPS):
    x = torch.randn(6, 8)
    optimiser.zero_grad()
    loss = ((net(x) - x[:, :1].sin()) ** 2).mean().sqrt()
    loss.backward()
    optimiser.step()
    print("step", step, "loss %.4f" % loss.item())
"""
SHORT, LONG = TRAINING.replace("STEPS", "3"), TRAINING.replace("STEPS", "150")
ROUNDED = LONG.replace(".mean().sqrt()", ".div(3).sum().div(2).sqrt()")


def only(verdict):
    (comparison,) = verdict.comparisons
    return comparison


def test_a_silent_change_is_named_with_both_lines_and_its_cause(check):
    old = "import torch\nhalf = torch.LongTensor([7, 9]) / 2\nprint(half)"
    verdict = check(old, "\n# moved\n" + old)
    found = only(verdict).difference
    assert (found.first.location, found.second.location) == (Location("main.py", 3), Location("main.py", 4))
    assert (found.error, found.causes[0].name, found.causes[0].location.line) == (0.5, "integer-division", 2)
    document = verdict_document(verdict)
    assert (document["version"], document["result"], verdict.exit_code) == (1, "different", 1)
    assert "legacy runtime" in document["before"]["runtime"] and "likely cause: integer-division" in verdict_text(
        verdict
    )


def test_a_crash_after_is_a_difference(check):
    verdict = check(
        "import torch\nloss = torch.autograd.Variable(torch.ones(2)).sum()\nprint(loss.data[0])", release="0.3"
    )
    found = only(verdict).difference
    assert (verdict.exit_code, found.kind, found.second.location) == (1, "crash", Location("main.py", 3))
    assert "IndexError" in found.second.text


@pytest.mark.parametrize(
    ("before", "after", "code", "reason"),
    [
        ("raise ValueError('no data')", "print(1)", 2, "before on cpu failed"),
        ("import torch\nprint('done')", None, 2, "nothing was observed"),
        ("import sys\nprint(1)\nsys.exit(3)", None, 2, "both sides exit with status 3"),
        ("import sys\nprint(1)\nsys.exit(3)", "print(1)", 1, "end differently"),
        ("import os\nprint(int.from_bytes(os.urandom(6), 'big'))", None, 2, "does not repeat"),
        ("import os\nos.system('echo 1')", "import os\nos.system('echo 2')", 1, "child processes"),
        ("open('r.csv', 'w').write('1,2')", "open('r.csv', 'w').write('1,3')", 1, "r.csv"),
        ("import numpy\nnumpy.save('r', [1.0])", "import numpy\nnumpy.save('r', [2.0])", 1, "r.npy"),
        ("import numpy\nnumpy.savez('r', a=1, b=2)", "import numpy\nnumpy.savez('r', a=1)", 1, "b in r.npz"),
        ("import logging\nlogging.error('%d', 1)", "import logging\nlogging.error('%d', 2)", 1, "the log"),
        ("print(1)\nopen('r.bin', 'w')", "print(1)", 1, "r.bin"),
        ("print('loss', 1)", "print('Training loss:', 1)", 0, ""),
        ("print(1, 'yes' if 1 else 'no')", "print(1, 'yes' if 0 else 'no')", 1, "printed"),
    ],
)
def test_verdicts(check, before, after, code, reason):
    verdict = check(before, after)
    assert verdict.exit_code == code and reason in only(verdict).reason


def test_a_noisy_model_is_noisy_but_noise_hides_no_earlier_difference(check):
    noisy = SHORT + "import os\nnet(torch.tensor([float(byte) for byte in os.urandom(8)]))"
    assert check(noisy).result is Result.NOISY
    assert check(noisy, noisy.replace("lr=0.2", "lr=0.3")).result is Result.DIFFERENT


def test_clocks_are_not_results(check):
    program = "import time, torch\ntorch.manual_seed(int(time.time() * 1e6))\nprint(torch.rand(1), time.time() % 1)"
    assert check(program).exit_code == 0
    assert check(program, program.replace("rand(1)", "rand(1) * 2")).exit_code == 1


def test_rounding_drift_is_no_alarm(check):
    comparison = only(check(LONG, ROUNDED))
    assert comparison.result is Result.EQUIVALENT and comparison.steps == 150
    assert any("drift" in note for note in comparison.notes)


@pytest.mark.parametrize(
    "fault",
    ["    if step == 140: optimiser.param_groups[0]['momentum'] = 0.89", "    net[0].weight.data.mul_(1 - 1e-5)"],
)
def test_drift_hides_no_fault(check, fault):
    assert check(LONG, ROUNDED + fault).exit_code == 1


def test_updates_by_hand_are_compared(check):
    by_hand = SHORT.replace("optimiser = ", "# ").replace("optimiser.zero", "net.zero").replace("print(", "(")
    by_hand = by_hand.replace("optimiser.step()", "[p.data.sub_(0.1 * p.grad) for p in net.parameters()]")
    assert check(by_hand).exit_code == 0
    found = only(check(by_hand, by_hand.replace("0.1 *", "0.102 *"))).difference
    assert (found.kind, found.step) == ("parameter", 2)


def test_a_persons_port_may_restructure(check):
    old = """
        import torch
        from torch import nn

        class Net(nn.Module):
            def __init__(self):
                super(Net, self).__init__()
                self.fc, self.norm, self.squash = nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Sigmoid()

            def forward(self, x):
                return self.squash(self.norm(self.fc(x)))

        net = Net()
        optimiser = torch.optim.SGD(net.parameters(), 0.1)
        for _ in range(2):
            net.zero_grad()
            out = net(torch.autograd.Variable(torch.FloatTensor(5, 3).normal_()))
            out[0].mean().backward(retain_graph=True)
            out[1].mean().backward(torch.Tensor([-1]))
            optimiser.step()
        torch.save(net.state_dict(), "net.pt")
    """
    new = """
        import torch
        from torch import nn

        class Model(nn.Module):
            def __init__(self):
                super().__init__()
                self.linear, self.norm = nn.Linear(3, 4), nn.BatchNorm1d(4)
                nn.init.uniform_(self.norm.weight)

            def forward(self, x):
                return self.norm(self.linear(x)).sigmoid()

        net = Model()
        optimiser = torch.optim.SGD(net.parameters(), 0.1)
        for _ in range(2):
            optimiser.zero_grad()
            out = net(torch.randn(5, 3))
            (out[0].mean() - out[1].mean()).backward()
            optimiser.step()
        torch.save(net.state_dict(), "net.pt")
    """
    verdict = check(old, new, "0.3")
    assert verdict.exit_code == 0, verdict_text(verdict)


def test_the_programs_own_initialisation_is_not_carried(check):
    program = "import torch\nnet = torch.nn.Linear(3, 3)\nnet.weight.data.normal_(0, 0.02)\nnet(torch.ones(1, 3))"
    assert check(program, program.replace("0.02", "0.2")).exit_code == 1


def test_one_element_of_a_large_saved_tensor(check):
    program = "import torch\nx = torch.rand(500, 400)\ntorch.save({'x': x}, 'x.pt')"
    changed = program.replace("torch.save", "x[123, 77] += 0.05\ntorch.save")
    assert only(check(program, changed)).difference.name == "['x']"
    assert check(program, changed, atol=0.1).exit_code == 0


def test_step_limit_and_coverage(check):
    endless = TRAINING.replace("STEPS", "10 ** 9") + "print('done')"
    verdict = check(endless, endless.replace("done", "end").replace("** 2", "** 2.0"), max_steps=4)
    assert (verdict.exit_code, only(verdict).steps) == (0, 4)
    assert (verdict.coverage.executed, verdict.coverage.missed) == (1, (Location("main.py", 12),))


def test_an_after_that_hangs_is_not_equivalent(check):
    check("print(1)")  # so that the timeout need not cover starting the fork server
    assert check("print(1)", "print(1)\nimport time\ntime.sleep(600)", timeout=5).exit_code == 2


def test_the_probe_leaves_torch_as_it_is(check):
    program = "import numpy, torch\nprint(torch.tensor([numpy.float32(1), torch.tensor(2.0)], dtype=torch.float32))"
    assert check("print([1, 2])", program).exit_code == 0


def test_each_side_imports_its_own_code(check, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "after" / "src"))
    sides = [{"main.py": "import value", "src/value.py": f"print({number})"} for number in (1, 2)]
    assert check(*sides).exit_code == 1


def test_pytest_as_the_command(check_in_new_processes):
    test = "import torch\n\ndef test_it():\n    print(torch.nn.Linear(2, 1)(torch.rand(1, 2)).{})"
    sides = [{"test_it.py": test.format(ending)} for ending in ("data[0, 0]", "item()")]
    verdict = check_in_new_processes(*sides, "0.3", "pytest -q")
    assert (verdict.exit_code, only(verdict).printed, verdict.coverage.executed) == (0, 1, 1), verdict_text(verdict)


@pytest.mark.parametrize(
    "options",
    [{"rtol": -1}, {"timeout": 0}, {"max_steps": 0}, {"devices": ["tpu"]}, {"before_python": "no-such-python"}],
)
def test_bad_options(check, options):
    with pytest.raises(UserError):
        check("print(1)", **options)


def test_the_temporary_folder_may_lie_inside_the_project(write, forked, monkeypatch):
    root = write("project", {"main.py": SHORT, "tmp/kept.txt": ""})
    monkeypatch.setattr(tempfile, "tempdir", str(root / "tmp"))
    assert verify(root, root, Release.V0_4_1, ["python main.py"], devices=["cpu"]).exit_code == 0
    assert [path.name for path in (root / "tmp").iterdir() if not path.name.startswith("pymp")] == ["kept.txt"]
