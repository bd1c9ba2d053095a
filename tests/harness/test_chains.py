"""Several commands share one copy, and a project that mentions CUDA is run on a simulated GPU too."""

import pytest

from migrate.harness import devices, verification
from migrate.harness.limits import Limits
from migrate.harness.sides import folder
from migrate.harness.tracing import record
from migrate.harness.verdict import Result
from migrate.release import Release
from migrate.report.verdict_json import verdict_document
from migrate.report.verdict_text import verdict_text

TRAIN = (
    "import os, torch\ntorch.save(torch.LongTensor([3, 5]), 'w.pt')\nopen('where', 'w').write(os.path.abspath('w.pt'))"
)
EVALUATE = "import torch\nprint((torch.load(open('where').read()) %s 2).tolist())"
COMMANDS = ["python train.py", "python evaluate.py"]


@pytest.fixture(autouse=True)
def _no_gpu(monkeypatch):
    for module in (devices, verification):
        monkeypatch.setattr(module, "has_gpu", lambda: False)


def test_evaluation_is_traced_on_what_training_saved(write, forked):
    root = write("project", {"train.py": TRAIN, "evaluate.py": EVALUATE % "/"})
    recording = record(folder(root), COMMANDS, Release.V0_3_1, Limits())
    assert recording.runs[1]["cpu"].stdout == "[1, 2]"
    assert any("integer-division" in site.differences for site in recording.trace.files["evaluate.py"].sites.values())
    assert not (root / "w.pt").exists()


@pytest.mark.parametrize(("division", "result"), [("//", Result.EQUIVALENT), ("/", Result.DIFFERENT)])
def test_each_side_evaluates_its_own_checkpoint(division, result, write, forked):
    sides = [
        write(name, {"train.py": TRAIN, "evaluate.py": EVALUATE % sign})
        for name, sign in (("old", "/"), ("new", division))
    ]
    verdict = verification.verify(*sides, Release.V0_3_1, COMMANDS)
    assert [each.result for each in verdict.comparisons] == [Result.EQUIVALENT, result], verdict_text(verdict)


def test_a_failure_shows_its_status_and_stdout(check):
    text = verdict_text(check("import sys\nprint('no data set here')\nraise SystemExit(3)"))
    assert "exit status 3" in text and "no data set here" in text


BRANCHES = """
    import torch
    x = torch.LongTensor([3])
    if torch.cuda.is_available():
        print((x.cuda() %s 2).tolist())
    else:
        print((x %s 2).tolist())
"""


def test_both_branches_are_traced(write, forked):
    recording = record(folder(write("project", BRANCHES % ("/", "/"))), ["python main.py"], Release.V0_3_1, Limits())
    sites = recording.trace.files["main.py"].sites
    assert {at.lineno for at, site in sites.items() if "integer-division" in site.differences} == {4, 6}


def test_a_fault_in_the_gpu_branch_is_found_and_called_simulated(check):
    verdict = check(BRANCHES % ("/", "/"), BRANCHES % ("/", "//"), release="0.3", devices=())
    assert [(each.second, each.result) for each in verdict.comparisons] == [
        ("after on cpu", Result.EQUIVALENT),
        ("after on simulated", Result.DIFFERENT),
    ]
    assert verdict_document(verdict)["devices"] == {"cpu": "ran", "cuda": "not run (no GPU)", "simulated": "ran"}


@pytest.mark.parametrize("guard", ["assert torch.cuda.is_available()", "torch.cuda.is_available() or sys.exit()"])
def test_old_code_that_refuses_the_cpu_is_compared_on_the_simulated_gpu(guard, check):
    old = f"import sys, torch\n{guard}\nprint(torch.ones(2).cuda().sum())"
    new = "import torch\nprint(torch.ones(2).to('cuda' if torch.cuda.is_available() else 'cpu').sum())"
    verdict = check(old, new, devices=())
    assert verdict.result is Result.EQUIVALENT, verdict_text(verdict)
    assert verdict.devices["cpu"].startswith("not run (the old code") and verdict.devices["simulated"] == "ran"
