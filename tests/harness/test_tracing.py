import os
from types import SimpleNamespace

import pytest

from migrate.errors import UserError
from migrate.harness import scratch
from migrate.harness.limits import Limits
from migrate.harness.process import Ending
from migrate.harness.sides import folder
from migrate.harness.tracing import record
from migrate.harness.workspace import workspace
from migrate.release import Release


def trace(root, command="python main.py", max_steps=None, timeout=None):
    recording = record(folder(root), [command], Release.V0_3_1, Limits(max_steps, timeout))
    return SimpleNamespace(trace=recording.trace, **vars(next(iter(recording.runs[0].values()))))


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except FileNotFoundError:
        return False


VANDAL = """
    import os, pathlib, shutil, sqlite3, subprocess, sys
    import numpy, torch
    assert open("data/images/3.txt").read() == "3" and open("../beside.txt").read() == "beside"
    torch.save(torch.ones(2), "model.pt")
    assert torch.load("model.pt").sum() == 2
    with open("train.log", "a") as log:
        log.write(" new")
    assert open("train.log").read() == "old new"
    pathlib.Path("data/images/1.txt").write_text("changed")
    numpy.save("data/images/cache.npy", numpy.ones(1))
    os.remove("data/images/2.txt")
    os.rename("data/images/4.txt", "moved.txt")
    open("moved.txt", "r+").write("x")
    os.chmod("data/images/3.txt", 0o600)
    sqlite3.connect("data/images/empty.db").execute("create table t (x)")
    shutil.rmtree("runs")
    open("../beside.txt", "w").write("changed")
    open("alias.txt", "w").write("changed")
    open(sys.argv[1], "w").write("changed")
    subprocess.check_call([sys.executable, "-c", "open('notes.txt', 'w').write('changed')"])
    os.chdir("data/images")
    open("0.txt", "w").write("changed")
"""


@pytest.mark.parametrize("linked", [False, True])
def test_the_project_stays_as_it_was(write, tmp_path, monkeypatch, forked, linked):
    if linked:  # as if everything were too large to copy
        monkeypatch.setattr(scratch, "LARGEST_COPY", -1)
        monkeypatch.setattr(scratch, "MIRRORED_ENTRIES", 0)
    files = {f"data/images/{n}.txt": str(n) for n in range(5)} | {"data/images/empty.db": "", "runs/a/b.txt": "b"}
    files |= {
        "main.py": VANDAL,
        "model.pt": "real",
        "train.log": "old",
        "notes.txt": "notes",
        "../beside.txt": "beside",
    }
    root = write("project", files)
    (root / "alias.txt").symlink_to(root / "notes.txt")
    before, mode = contents(tmp_path), (root / "data/images/3.txt").stat().st_mode
    recording = trace(root, f"python main.py {root}/notes.txt")
    assert recording.ending is Ending.FINISHED, recording.stderr
    assert contents(tmp_path) == before
    assert (root / "data/images/3.txt").stat().st_mode == mode


def test_bulk_data_is_linked(write):
    root = write("project", {"main.py": "", "data/huge.bin": ""})
    os.truncate(root / "data/huge.bin", 50 * 2**30)
    with workspace() as place:
        copy = scratch.Scratch.of(root, place).root
        assert (copy / "data/huge.bin").is_symlink() and (copy / "data/huge.bin").stat().st_size == 50 * 2**30
        assert not (copy / "main.py").is_symlink()
    (root / "data/huge.bin").unlink()


def test_step_limit_stops_the_program_and_its_workers(write, capfd):
    root = write(
        "project",
        {
            "migrate.py": "OWN = True",
            "main.py": """
                import itertools, os, sys, torch, migrate
                assert migrate.OWN

                class Numbers(torch.utils.data.Dataset):
                    def __len__(self):
                        return 10 ** 6

                    def __getitem__(self, index):
                        return torch.ones(2) / 2, os.getpid()

                net = torch.nn.Linear(2, 1)
                optimiser = torch.optim.SGD(net.parameters(), 0.1)
                for x, pid in torch.utils.data.DataLoader(Numbers(), num_workers=1):
                    try:
                        net(torch.autograd.Variable(x)).sum().backward()
                        optimiser.step()
                    except BaseException:
                        continue
                    print("output")
                    print(pid[0], file=sys.stderr)
            """,
        },
    )
    recording = trace(root, max_steps=3)
    pids = [line for line in recording.stderr.splitlines() if line.isdigit()]
    assert recording.ending is Ending.STEP_LIMIT and len(pids) == 3
    assert not is_running(pids[0])
    assert {position.lineno for position in recording.trace.files["main.py"].sites} >= {9, 15}  # 9 runs in the worker
    assert capfd.readouterr().out == ""


def test_timeout_keeps_what_was_traced(write, forked):
    root = write("project", "import time, torch\nx = torch.ones(2).sum()\ntime.sleep(600)")
    trace(write("warm", "import torch"))  # so that the timeout need not cover starting the fork server
    recording = trace(root, timeout=6)
    assert recording.ending is Ending.TIMED_OUT and recording.trace.files["main.py"].sites


def test_failure_names_the_projects_own_paths(write, forked, monkeypatch):
    root = write("project", {"main.py": "import helper", "src/helper.py": "import torch\ntorch.ones(1)\n1 / 0"})
    monkeypatch.setenv("PYTHONPATH", str(root / "src"))
    recording = trace(root)
    assert (recording.ending, recording.status) == (Ending.FAILED, 1)
    assert f'"{root}/src/helper.py", line 3' in recording.stderr and "sandbox" not in recording.stderr
    assert "src/helper.py" in recording.trace.files


@pytest.mark.parametrize("command", ["python missing.py", "python ../outside.py", "make train"])
def test_bad_commands(write, command):
    with pytest.raises(UserError):
        trace(write("project", {"../outside.py": "", "main.py": ""}), command)
