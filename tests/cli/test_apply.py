import json
import os
import subprocess
import sys

import pytest

from tests.support import FIXTURES, REPOSITORY

OLD = "import torch.nn.functional as F\ny = F.dropout(x)\n"
NEW = OLD.replace("(x)", "(x, training=False)")
UNSURE = "import torch\ndef first(x):\n    return x.data[0]\n"

SAVED_FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: ("# coding: latin-1\n# café\n" + text).encode("latin-1"),
    "gbk": lambda text: ("# -*- coding: gbk -*-\n" + text.replace("y =", "'模型'; y =")).encode("gbk"),
    "no final newline": lambda text: text.rstrip().encode(),
    "form feed": lambda text: ("\f\n# \u2028\n" + text).encode(),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_every_other_byte_stays_and_the_diff_is_the_same_change(form, project, command):
    saved = SAVED_FORMS[form]
    folder = project({"my model.py": saved(OLD), "other/ü.py": saved(OLD)})
    dry = command("apply", ".", "--from", "0.3", "--dry-run")
    assert (dry.exit_code, (folder / "my model.py").read_bytes()) == (1, saved(OLD))
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=dry.stdout_bytes, check=True)
    assert (folder / "my model.py").read_bytes() == (folder / "other/ü.py").read_bytes() == saved(NEW)

    project({"my model.py": saved(OLD)})
    assert command("apply", ".", "--from", "0.3").exit_code == 0
    assert (folder / "my model.py").read_bytes() == saved(NEW)


def test_modes_and_links_stay(project, command):
    folder = project({"real.py": OLD})
    (folder / "real.py").chmod(0o751)
    (folder / "link.py").symlink_to("real.py")
    assert command("apply", ".", "--from", "0.3").exit_code == 0
    assert (folder / "link.py").is_symlink() and (folder / "real.py").read_text() == NEW
    assert (folder / "real.py").stat().st_mode & 0o777 == 0o751
    assert sorted(os.listdir(folder)) == [".torch-migrate", "link.py", "real.py", "torch-migrate.json"]


def test_a_link_out_of_the_paths_is_not_written_through(project, command):
    folder = project({"src/a.py": OLD, "vendor.py": OLD})
    (folder / "src/link.py").symlink_to("../vendor.py")
    assert "link.py" in command("apply", "src", "--from", "0.3").stderr
    assert (folder / "vendor.py").read_text() == OLD


def test_output_writes_a_copy(project, command):
    folder = project({"src/a.py": OLD, "src/notes.txt": "kept"})
    assert command("apply", "src", "--from", "0.3", "--output", "out").exit_code == 0
    assert [(folder / name).read_text() for name in ("src/a.py", "out/a.py", "out/notes.txt")] == [OLD, NEW, "kept"]
    again = command("apply", "src", "--from", "0.3", "--output", "out")
    assert again.exit_code == 2 and "empty folder" in again.stderr


def test_json_and_exit_codes(project, command):
    project({"a.py": OLD, "b.py": UNSURE})
    checked = command("check", ".", "--from", "0.3", "--format", "json")
    report = json.loads(checked.stdout)
    assert (checked.exit_code, report["version"]) == (1, 1)
    fields = [
        tuple(finding[key] for key in ("path", "line", "column", "rule", "status")) for finding in report["findings"]
    ]
    assert fields == [("a.py", 2, 5, "dropout-default", "fixed"), ("b.py", 3, 12, "scalar-subscript", "review")]
    assert command("apply", ".", "--from", "0.3").exit_code == 1
    assert command("check", "a.py", "--from", "0.3").exit_code == 0


def test_check_shows_the_place_the_line_and_the_change(project, command):
    project({"a.py": OLD.replace("(x)", "(x)  # \x1b[2J")})
    shown = command("check", ".", "--from", "0.3").stdout
    assert "a.py:2:5: fix [dropout-default] this dropout was never on" in shown
    assert "y = F.dropout(x)  # ?[2J" in shown


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"x = '\xe9'\n", "cannot be decoded"),
        (OLD.encode("utf-16"), "UTF-16"),
        (b"#" * 3_000_000, "larger than"),
        (b"x = " + b"(" * 5000 + b")" * 5000, "limit"),
        (b"x = 1" + b" + 1" * 50_000, "levels deep"),
        (b"x = " + b"-" * 50_000 + b"1", "levels deep"),  # the parser raises MemoryError
    ],
    ids=["undeclared encoding", "utf-16", "huge", "brackets", "long sum", "signs"],
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_done(content, cause, project, command):
    folder = project({"bad.py": content, "good.py": OLD})
    result = command("apply", ".", "--from", "0.3")
    assert result.exit_code == 2 and "bad.py" in result.stderr and cause in result.stderr
    assert ((folder / "bad.py").read_bytes(), (folder / "good.py").read_text()) == (content, NEW)


def test_a_file_that_was_never_valid_is_for_review_unless_it_was_asked_for(project, command):
    folder = project({"bad.py": "x = (1 2)\n", "good.py": OLD})
    result = command("apply", ".", "--from", "0.3")
    assert result.exit_code == 1 and "bad.py:1:1: review [invalid-syntax]" in result.stderr
    assert (folder / "good.py").read_text() == NEW
    assert command("apply", "bad.py", "--from", "0.3").exit_code == 2


def test_a_read_only_file_is_left_and_named(project, command):
    folder = project({"a.py": OLD})
    (folder / "a.py").chmod(0o444)
    result = command("apply", ".", "--from", "0.3")
    assert (result.exit_code, (folder / "a.py").read_text()) == (2, OLD) and "read-only" in result.stderr


def test_a_failed_write_loses_nothing(project, command, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    folder = project({"a.py": OLD})
    monkeypatch.setattr(os, "fsync", full_disk)
    result = command("apply", ".", "--from", "0.3")
    assert (result.exit_code, (folder / "a.py").read_text(), os.listdir(folder)) == (2, OLD, ["a.py"])
    assert "No space left" in result.stderr


def changed(command, *options):
    return json.loads(command("check", ".", "--format", "json", *options).stdout)["changed"]


def test_what_is_skipped(project, command):
    skipped = ["build/a.py", "sub/generated.py", "env/lib/a.py", "vendor/a.py"]
    project(
        {
            **dict.fromkeys([*skipped, "a.py"], OLD),
            ".gitignore": "build/\n",
            "sub/.gitignore": "gen*\n",
            "env/pyvenv.cfg": "",
        }
    )
    assert changed(command, "--from", "0.3", "--exclude", "vendor") == ["a.py"]


def test_select_and_ignore(project, command):
    project({"a.py": OLD, "b.py": "import torch\nmodel.zero_grad()\n"})
    assert changed(command, "--from", "0.3", "--select", "zero-grad") == ["b.py"]
    assert changed(command, "--from", "0.3", "--ignore", "zero-grad,volatile") == ["a.py"]
    misspelt = command("check", ".", "--select", "zerograd")
    assert misspelt.exit_code == 2 and "did you mean zero-grad" in misspelt.stderr


def test_configuration(project, command):
    settings = '[tool.torch-migrate]\nversion = 1\nfrom = "0.3"\nignore = ["zero-grad"]\nexclude = ["old/"]\n'
    project(
        {"pyproject.toml": settings.encode("utf-8-sig"), "a.py": OLD, "old/a.py": OLD, "b.py": "model.zero_grad()\n"}
    )
    assert changed(command) == ["a.py"]


@pytest.mark.parametrize("line", ['from = "0.2"', "version = 2", 'select = "volatile"', "colour = true", "= ="])
def test_bad_configuration(line, project, command):
    project({"pyproject.toml": f"[tool.torch-migrate]\n{line}\n", "a.py": OLD})
    result = command("check", ".")
    assert result.exit_code == 2 and "pyproject.toml" in result.stderr


def test_rules_and_explain(command):
    assert "assignment-shape" in command("rules").stdout
    explained = command("explain", "scalar-subscript").stdout
    assert "loss.data[0]" in explained and "loss.item()" in explained
    assert command("explain", "nothing").exit_code == 2


def test_beside_a_migrate_py_of_the_users_and_without_torch(project):
    folder = project(
        {
            "migrate.py": "raise SystemExit('wrong one')",
            "torch/__init__.py": "raise SystemExit('imported')",
            "a.py": OLD,
        }
    )
    arguments = [sys.executable, "-m", "torch_migrate", "apply", "a.py", "--from", "0.3"]
    subprocess.run(arguments, env=os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{REPOSITORY}"}, check=True)
    assert (folder / "a.py").read_text() == NEW


def test_the_demo_runs_once_migrated(tmp_path, command):
    pytest.importorskip("torch")
    assert command("apply", FIXTURES / "demo", "--output", tmp_path / "demo").exit_code == 0
    ran = subprocess.run(
        [sys.executable, "train.py"], cwd=tmp_path / "demo", capture_output=True, text=True, check=True
    )
    assert "accuracy" in ran.stdout


def test_a_copy_is_no_second_checkout_of_a_worktree(project, command, tmp_path):
    project({".git": "gitdir: ../main/.git/worktrees/w\n", "sub/.git": "gitdir: ../.git/modules/sub\n", "sub/a.py": ""})
    assert command("apply", ".", "--from", "0.3", "--output", tmp_path / "copy").exit_code == 0
    assert (tmp_path / "copy/sub/a.py").exists() and not list((tmp_path / "copy").rglob(".git"))


@pytest.mark.parametrize(
    ("error", "exit_code", "message"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        (OSError(28, "No space left on device"), 2, "No space left"),
        (KeyError("x"), 2, "a fault in torch-migrate"),
    ],
)
def test_a_command_that_breaks_off_never_exits_with_1(error, exit_code, message, project, command, monkeypatch):
    def write(*arguments):
        raise error

    monkeypatch.setattr("migrate.workflow.writing.write", write)
    project({"a.py": "import torch\n"})
    result = command("apply", ".")
    assert result.exit_code == exit_code
    assert message in result.stderr


def test_the_report_page_has_each_edit_with_its_evidence(project, command):
    folder = project({"a.py": "import torch\nt, v = torch.zeros(16, 1), torch.zeros(16)\nt[:] = v\n"})
    assert command("apply", ".", "--from", "0.3", "--report", "out.html").exit_code == 0
    page = (folder / "out.html").read_text()
    assert "assignment-shape" in page and "was a float tensor [16, 1]" in page
