"""`apply` keeps the originals, for `undo` and `verify`."""

import json
import subprocess
from pathlib import Path

import pytest

from migrate.workflow.old_side import default_old_side
from tests.support import PRELUDE

OLD = PRELUDE + "first = 1\nloss = Variable(torch.ones(2)).sum()\nprint(loss.data[0])\nlast = 2\n"


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments], check=True)


def commit():
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "state")


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def applied(project, command):
    folder = project({"src/main.py": OLD, "other.py": "x = 1\n"})
    assert command("apply", ".", "--from", "0.3").exit_code == 0
    return folder / "src/main.py"


@pytest.mark.parametrize("content", [OLD, "\ufeff" + OLD.replace("\n", "\r\n").rstrip()])
def test_undo_brings_back_every_byte(content, project, command):
    folder = project({"main.py": content.encode()})
    command("apply", ".", "--from", "0.3")
    assert (folder / "main.py").read_bytes() != content.encode()
    assert not [path for path in (folder / ".torch-migrate").rglob("*") if path.suffix == ".py"]
    assert command("undo").exit_code == 0
    assert (folder / "main.py").read_bytes() == content.encode()
    assert command("undo").exit_code == 2


@pytest.mark.parametrize("line", ["first = 1", "last = 2"])  # the last stands next to an edit
def test_later_edits_are_kept(line, applied, command):
    change(applied, line, f"{line}0")
    assert command("undo").exit_code == 0
    assert applied.read_text() == OLD.replace(line, f"{line}0")


def test_a_conflict_loses_nothing(applied, command):
    change(applied, "loss.item()", "float(loss)")
    edited = applied.read_text()
    result = command("undo")
    assert (result.exit_code, applied.read_text()) == (1, edited)
    assert Path(result.stderr.split("its original is ")[1].split()[0]).read_text() == OLD


def test_several_applies_are_undone_from_any_folder(applied, command, monkeypatch):
    command("apply", ".", "--from", "0.3", "--select", "variable-wrapper")
    migrated = applied.read_text()
    monkeypatch.chdir(applied.parent)
    assert "+print(loss.data[0])" in command("undo", "--dry-run").stdout and applied.read_text() == migrated
    assert (command("undo").exit_code, applied.read_text()) == (0, OLD)


def test_a_file_that_was_put_back_by_hand_starts_anew(applied, command):
    newer = OLD.replace("print(loss.data[0])", "print(loss.data[0], 'loss')")
    applied.write_text(OLD + "print(loss.data[0], 'loss')\n")
    command("apply", ".", "--from", "0.3")
    assert command("undo").exit_code == 0 and applied.read_text() == OLD + newer.splitlines()[-2] + "\n"


def test_a_dry_run_and_a_clean_project_keep_nothing(project, command):
    folder = project({"main.py": OLD, "clean/main.py": "import torch\n"})
    command("apply", ".", "--from", "0.3", "--dry-run")
    command("apply", "clean", "--from", "0.3")
    assert not list(folder.rglob(".torch-migrate"))


@pytest.mark.parametrize("entry", [{"from": "0.9"}, {"original": "--help"}, {"reviews": 1}])
def test_a_damaged_record_changes_nothing(entry, applied, command):
    log, migrated = applied.parents[1] / "torch-migrate.json", applied.read_text()
    document = json.loads(log.read_text())
    document["files"]["src/main.py"] |= entry
    log.write_text(json.dumps(document))
    result = command("undo")
    assert (result.exit_code, applied.read_text()) == (2, migrated) and "Traceback" not in result.stderr


def test_verify_needs_no_git(applied, command):
    pytest.importorskip("torch")
    change(applied.parents[1] / "other.py", "1", "2")  # as a port by hand would
    assert default_old_side(Path()).files == {"src/main.py": OLD.encode(), "other.py": b"x = 1\n"}
    result = command("verify", "--from", "0.3", "--run", "python src/main.py")
    assert result.exit_code == 0 and "the originals that apply recorded" in result.stdout


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_old_side_is_what_apply_started_from(is_committed, project, command):
    folder = project({"main.py": OLD})
    commit()
    assert default_old_side(Path()).name.startswith("HEAD")
    change(folder / "main.py", "first = 1", "first = 10")
    project({"untracked.py": OLD})
    before = {name: (folder / name).read_bytes() for name in ("main.py", "untracked.py")}
    command("apply", ".", "--from", "0.3")
    if is_committed:
        commit()
        assert ".torch-migrate" not in subprocess.check_output(["git", "ls-files"], text=True)
    assert default_old_side(Path()).files == before
