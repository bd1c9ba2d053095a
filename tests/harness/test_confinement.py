"""A run cannot change the user's files, by any means, and does not outlive the tool."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from migrate.errors import UserError
from migrate.harness import confinement, scratch
from migrate.harness.confinement import Launcher, overlay
from migrate.harness.confinement.launcher import Unavailable
from migrate.harness.limits import UNCONFINED, Limits
from migrate.harness.sides import Side
from migrate.harness.trial import try_out
from migrate.harness.workspace import workspace
from tests.support import REPOSITORY

LAYERS = ["a private layer", "a private layer, as another user"]
DENIALS = ["Landlock", "sandbox-exec"]


@pytest.fixture
def use(monkeypatch):
    def use(name):
        monkeypatch.delenv(UNCONFINED, raising=False)
        methods = {key: method for key, method in confinement.methods().items() if name.startswith(key)}
        monkeypatch.setattr(confinement, "methods", lambda: methods)
        if "another user" in name:
            monkeypatch.setattr(overlay.os, "geteuid", lambda: 4321)
        with workspace() as place:
            try:
                confinement.confine(place, place.folder / "layer", place.folder)
            except UserError:
                pytest.skip(f"this machine does not allow {name}")

    return use


def run(root, *commands, **limits):
    commands = commands or ["python main.py"]
    return [tried.outcome for tried in try_out(Side(root, ""), commands, Limits(**limits), [True] * len(commands))]


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


VANDAL = """
    import ctypes, mmap, os, pathlib, shutil, sqlite3, subprocess, sys
    top = os.path.dirname(os.path.realpath("disk"))
    def shell(command):
        subprocess.run(command, shell=True, check=True)
    def in_c(path):
        if ctypes.CDLL(None).creat(os.fsencode(path), 0o644) < 0:
            raise OSError(path)
    def mapped(path):
        with open(path, "r+b") as file:
            mmap.mmap(file.fileno(), 0)[:1] = b"x"
    writes = [
        lambda: open(top + "/store/0", "w"),
        lambda: pathlib.Path("disk/1").resolve().write_text("x"),
        lambda: open(os.path.expanduser("~/models/2"), "w"),
        lambda: os.truncate(top + "/store/3", 0),
        lambda: os.rename(top + "/store/4", top + "/store/moved"),
        lambda: shutil.rmtree(top + "/runs"),
        lambda: mapped(top + "/store/5"),
        lambda: sqlite3.connect(top + "/store/new.db").execute("create table t (x)"),
        lambda: open(top + "/project/main.py", "a").write("x"),
        lambda: in_c("big.pth"),
        lambda: in_c("disk/new"),
        lambda: shell("echo x > ../store/6"),
        lambda: shell("rm -r ../old/*"),
        lambda: shell("env -i /bin/sh -c 'echo x > %s/store/7'" % top),
    ]
    denied = 0
    for write in writes:
        try:
            write()
        except (OSError, subprocess.SubprocessError, sqlite3.Error):
            denied += 1
    print(denied, "denied")
"""


@pytest.mark.parametrize("method", LAYERS + DENIALS)
def test_no_write_reaches_a_real_file(method, use, write, tmp_path, monkeypatch):
    use(method)
    monkeypatch.setattr(scratch, "LARGEST_COPY", -1)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    outside = [f"../store/{n}" for n in range(8)] + ["../disk/1", "../home/models/2", "../runs/a/b", "../old/c"]
    root = write("project", {"main.py": VANDAL, "big.pth": "trained"} | dict.fromkeys(outside, "precious"))
    (root / "disk").symlink_to(tmp_path / "disk")
    before = contents(tmp_path)
    [outcome] = run(root)
    assert contents(tmp_path) == before
    assert outcome.stdout == ("0 denied" if method in LAYERS else "13 denied"), outcome.stderr
    seen = ["store/0", "disk/1", "home/models/2", "runs", "project/main.py"] + ["store/7", "old/c"] * (method in LAYERS)
    assert {tmp_path / name for name in seen} <= set(outcome.outside)


@pytest.mark.parametrize("method", [LAYERS[0], *DENIALS])
def test_workers_work_and_a_linked_checkpoint_is_saved_over(method, use, write, monkeypatch):
    use(method)
    monkeypatch.setattr(scratch, "LARGEST_COPY", -1)
    program = """
        import tempfile, torch
        total = sum(batch.sum() for batch in torch.utils.data.DataLoader(torch.ones(6, 2), num_workers=2))
        torch.save(total, "best.pth")
        with tempfile.NamedTemporaryFile():
            print(torch.load("best.pth").item())
    """
    root = write("project", {"main.py": program, "best.pth": "trained"})
    [outcome] = run(root)
    assert (outcome.stdout, outcome.outside) == ("12.0", ()), outcome.stderr
    assert (root / "best.pth").read_text() == "trained"


@pytest.mark.parametrize("method", LAYERS)
def test_the_next_command_sees_the_layer(method, use, write, tmp_path):
    use(method)
    store = tmp_path / "odd, name: it's"
    first = f"import os\nopen({f'{store}/new'!r}, 'w').write('saved')\nos.remove({f'{store}/old'!r})"
    second = f"import os\nprint(os.listdir({str(store)!r}))"
    root = write("project", {"first.py": first, "second.py": second, f"../{store.name}/old": ""})
    assert run(root, "python first.py", "python second.py")[1].stdout == "['new']"
    assert os.listdir(store) == ["old"]


def test_stdin_is_a_terminal_at_which_nobody_types(write):
    program = "import os, sys\nprint(os.popen('stty size').read().split(), repr(sys.stdin.read()))\ninput()"
    [outcome] = run(write("project", program))
    assert outcome.stdout == "['24', '80'] ''" and outcome.error.startswith("EOFError")


def refusing(workspace, layer, project):
    raise Unavailable("not allowed here")


def test_nothing_runs_without_confinement_that_holds(write, tmp_path, monkeypatch):
    monkeypatch.delenv(UNCONFINED, raising=False)
    monkeypatch.setattr(confinement, "methods", lambda: {"one": refusing, "leaky": lambda *_: Launcher()})
    root = write("project", f"open('inside', 'w')\nopen({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match=r"(?s)one: not allowed here.*leaky: a trial write got through.*--unconfined"):
        run(root)
    assert not (tmp_path / "ran").exists()
    assert run(root, unconfined=True)[0].outside == (tmp_path / "ran",)
    assert not (root / "inside").exists()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_run_and_its_daemons_die_with_the_tool(write, tmp_path):
    daemon = "subprocess.Popen(['sleep', '600'], start_new_session=True)"
    root = write("project", f"import subprocess, time\n{daemon}\nsubprocess.Popen(['sleep', '600'], env={{}}).wait()")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    argv = [sys.executable, REPOSITORY / "torch_migrate.py", "apply", ".", "--from=0.3", "--run=python main.py"]
    with psutil.Popen(argv, cwd=root, env={**os.environ, "TMPDIR": str(temporary)}, stderr=subprocess.DEVNULL) as tool:
        wait_until(lambda: sum(b"sleep" in arguments(child) for child in tool.children(recursive=True)) == 2)
        children = tool.children(recursive=True)
        tool.kill()
    wait_until(lambda: not any(map(arguments, children)) and not any(temporary.iterdir()))


def arguments(process):
    """Empty once it has ended."""
    try:
        return os.fsencode(" ".join(Path(word).name for word in process.cmdline()[:1]))
    except psutil.Error:
        return b""
