"""A kill, a full disk, Ctrl-C or a read-only place loses nothing, and the user is told what happened."""

import itertools
import os
import resource
import shutil
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from migrate.errors import UserError
from migrate.release import Release
from migrate.sources.copying import prepare_output
from migrate.workflow.planning import Request, plan
from migrate.workflow.undoing import undo
from migrate.workflow.writing import recover, write
from tests.support import RULES

OLD = b"import torch.nn.functional as F\ny = F.dropout(x)\n"
LARGE = OLD + b"#" * 5000 + b"\n"
BEFORE = {"a.py": OLD, "b.py": LARGE, "sub/c.py": OLD, "notes.txt": b"kept", ".gitignore": b".torch*\n"}
AFTER = {name: content.replace(b"(x)", b"(x, training=False)") for name, content in BEFORE.items()}
NOBODY = 65534

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def lay_out(folder):
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in BEFORE.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def project():
    """Not under `tmp_path`, which only its owner can enter."""
    with tempfile.TemporaryDirectory() as folder:
        yield lay_out(Path(folder).resolve() / "project")


def planned(project):
    return plan(Request([project], Release.V0_3_1), [RULES["dropout-default"]])


def files(folder):
    found = (
        path
        for path in folder.rglob("*")
        if path.is_file() and {".torch-migrate", "torch-migrate.json"}.isdisjoint(path.parts)
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def visible(folder):
    return {name: content for name, content in files(folder).items() if ".torch-migrate-" not in name}


def signalled(number, step, action):
    """Run `action` in a process that gets a real signal just before its `step`th use of a file.

    Gives the exit code, or None if there were fewer steps.
    """
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return None if code == 99 else code
    steps, code = itertools.count(), 1

    def before_each_step(event, _):
        if event.startswith(("open", "os.", "shutil.")) and event != "os.kill" and next(steps) == step:
            os.kill(os.getpid(), number)

    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.addaudithook(before_each_step)
        action()
        code = 0 if next(steps) > step else 99
    except KeyboardInterrupt:
        code = 130
    finally:
        os._exit(code)


def at_every_step(number, project, output=None):
    migration = planned(project)
    for step in itertools.count():
        lay_out(project)
        if output:
            shutil.rmtree(output, ignore_errors=True)
        if (code := signalled(number, step, lambda: write(migration, output))) is None:
            return
        yield code


@contextmanager
def disk_that_holds(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def as_plain_user(project):
    """No folder is read-only to root."""
    user = os.geteuid()
    if user == 0:
        for path in (project.parent, *project.parent.rglob("*")):
            os.chown(path, NOBODY, -1)
        os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


def test_after_a_kill_at_any_step_the_next_apply_finds_all_old_or_all_new(project):
    told = set()
    for code in at_every_step(signal.SIGKILL, project):
        assert code == -signal.SIGKILL
        left = visible(project)
        assert all(left[name] in (BEFORE[name], AFTER[name]) for name in BEFORE)
        if left not in (BEFORE, AFTER):
            with pytest.raises(UserError, match="half migrated"):
                recover([project], in_place=False)
        message = recover([project], in_place=True)
        assert files(project) == (AFTER if "Finished" in message or left == AFTER else BEFORE)
        told.add(message)
        if files(project) == AFTER:
            undo([project], write=True)
            assert files(project) == BEFORE
    assert told == {
        "",
        "An earlier apply was killed before it changed anything. Its temporary files are removed.",
        *(f"An earlier apply was killed while it replaced files. Finished now: {count}." for count in range(4)),
    }


def test_a_kill_in_the_middle_of_a_file(project):
    migration = planned(project)

    def until_the_limit_kills():
        signal.signal(signal.SIGXFSZ, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        with disk_that_holds(1000):
            write(migration)

    assert signalled(signal.SIGKILL, -1, until_the_limit_kills) == -signal.SIGKILL
    assert AFTER["b.py"][:1000] in files(project).values() and visible(project) == BEFORE
    assert recover([project], in_place=False) == "" and files(project) != BEFORE
    assert "before it changed anything" in recover([project], in_place=True) and files(project) == BEFORE


def test_an_edit_made_after_the_kill_is_kept(project):
    next(_ for _ in at_every_step(signal.SIGKILL, project) if visible(project) != BEFORE)
    (project / "b.py").write_bytes(b"edited = True\n")
    assert recover([project], in_place=True).endswith("Finished now: 1. Edited since, and so migrated afresh: 1.")
    assert files(project) == AFTER | {"b.py": b"edited = True\n"}


def test_ctrl_c_at_any_step_changes_nothing_or_is_too_late(project):
    endings = [(code, files(project)) for code in at_every_step(signal.SIGINT, project)]
    assert all(ending in [(130, BEFORE), (0, AFTER)] for ending in endings)
    assert {code for code, _ in endings} == {0, 130}


def test_a_full_disk_changes_nothing(project):
    migration = planned(project)
    with disk_that_holds(1000):
        write(migration)
    [problem] = migration.problems
    assert (problem.path.name, problem.message) == ("b.py", "not written: File too large. No file was changed")
    assert (files(project), migration.changes, migration.findings) == (BEFORE, [], [])
    assert migration.exit_code(written=True) == 2


@pytest.mark.parametrize(("place", "cause"), [("sub/c.py", "it is read-only"), ("sub", "its folder is read-only")])
def test_a_read_only_place_is_named_and_the_rest_is_done(place, cause, project):
    migration = planned(project)
    (project / place).chmod(0o555)
    with as_plain_user(project):
        write(migration)
    [problem] = migration.problems
    assert problem.path == project / "sub/c.py"
    assert problem.message == f"not written: {cause}. The other files were; to finish, apply again"
    assert files(project) == AFTER | {"sub/c.py": OLD}
    assert [finding.path.name for finding in migration.findings] == ["a.py", "b.py"]
    assert migration.exit_code(written=True) == 2


def test_a_file_that_was_edited_or_deleted_meanwhile_stays_so(project):
    migration = planned(project)
    (project / "a.py").write_bytes(b"edited = True\n")
    (project / "b.py").unlink()
    write(migration)
    assert "it changed while" in migration.problems[0].message and "No such file" in migration.problems[1].message
    assert files(project) == {name: AFTER[name] for name in AFTER if name != "b.py"} | {"a.py": b"edited = True\n"}


def test_mode_and_owner_stay_and_the_time_moves_on(project):
    longest = (project / "a.py").rename(project / ("n" * 252 + ".py"))
    longest.chmod(0o751)
    os.chown(longest, NOBODY if os.geteuid() == 0 else -1, -1)
    os.utime(longest, (0, 0))
    old = longest.stat()
    write(planned(project))
    new = longest.stat()
    assert longest.read_bytes() == AFTER["a.py"]
    assert (new.st_mode, new.st_uid, new.st_gid) == (old.st_mode, old.st_uid, old.st_gid) and new.st_mtime > 0


def test_a_backup_made_of_hard_links_keeps_the_old_code_and_one_note_says_so(project):
    backup = shutil.copytree(project, project.parent / "backup", copy_function=os.link)
    write(migration := planned(project))
    assert (files(project), files(backup)) == (AFTER, BEFORE)
    [note] = [finding for finding in migration.findings if finding.rule == "hard-link"]
    assert note.message.endswith("with 2 more") and migration.exit_code(written=True) == 0


def test_a_killed_copy_is_never_taken_for_a_whole_one(project):
    output, seen = project.parent / "out", set()
    for _ in at_every_step(signal.SIGKILL, project, output):
        assert files(project) == BEFORE and visible(output).items() <= AFTER.items()
        if not visible(output):
            prepare_output(output)
            assert files(output) == {}
            seen.add("cleared")
        elif visible(output) != AFTER:
            with pytest.raises(UserError, match="incomplete copy"):
                prepare_output(output)
            seen.add("named")
    assert seen == {"cleared", "named"} and files(output) == AFTER


def test_ctrl_c_at_any_step_leaves_a_whole_copy_or_none(project):
    output = project.parent / "out"
    endings = [(code, output.exists() and files(output)) for code in at_every_step(signal.SIGINT, project, output)]
    assert all(ending in [(130, False), (0, AFTER)] for ending in endings)
    assert {code for code, _ in endings} == {0, 130}


def test_a_copy_that_does_not_fit_is_removed(project):
    migration = planned(project)
    with pytest.raises(UserError, match=r"File too large.*unchanged"), disk_that_holds(1000):
        write(migration, project.parent / "new/out")
    assert os.listdir(project.parent) == ["project"] and files(project) == BEFORE


def test_a_read_only_project_can_be_copied_but_not_into_a_read_only_folder(project):
    migration = planned(project)
    for path in (project, *project.rglob("*")):
        path.chmod(0o555)
    with as_plain_user(project):
        write(migration, project.parent / "out")
        with pytest.raises(UserError, match="Permission denied"):
            write(migration, project / "out")
    assert (files(project), files(project.parent / "out")) == (BEFORE, AFTER)
