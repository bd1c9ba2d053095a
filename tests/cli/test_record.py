"""A migration is a function of the original: a later `apply` starts from there, and merges."""

import json
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from migrate.cli import cli
from migrate.workflow import continuation
from tests.cli.test_undo import change, commit, git
from tests.harness.conftest import forked  # noqa: F401
from tests.support import PRELUDE, RULES

SCHEDULE = (
    "optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), 1.0)\n"
    "scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)\n"
    "for epoch in range(4):\n    scheduler.step()\n    optimizer.step()\n"
)
HALF = "counts = Variable(torch.LongTensor([3, 4]))\nfirst = 1\nprint((counts.sum() / 2).data[0])\n"
DROPOUT = "y = F.dropout(Variable(torch.ones(2)))\n"
HIDDEN = "half = eval('torch.LongTensor([7])') / 2\n"
UNSURE = "def first(x):\n    return x.data[0]\n"


def apply(command, *options):
    paths = () if options[:1] in ((".",), ("a.py",)) else (".",)
    # A minimal migration leaves `variable-wrapper` for a later command to add.
    result = command("apply", *paths, *options, *["--minimal"] * ("--from" in options), "--format=json")
    return result.exit_code, json.loads(result.stdout)


def found(report, status):
    return [(each["line"], each["rule"]) for each in report["findings"] if each["status"] == status]


@pytest.fixture
def other_tool(monkeypatch):
    """Each apply is by another release, and so migrates the originals anew."""
    return lambda version: monkeypatch.setattr(continuation, "__version__", version)


@pytest.mark.parametrize("again", [(), ("--from", "0.3"), ("--from", "0.4")])
def test_migrated_code_is_not_migrated_again(again, project, command, other_tool):
    file = project({"a.py": PRELUDE + SCHEDULE + HALF}) / "a.py"
    apply(command, "--from", "0.3")
    apply(command, "--select", "variable-wrapper")
    change(file, "for epoch", "unrelated = 7 / 2\nfor epoch")
    edited = file.read_text()
    assert "Variable" not in edited and edited.index("optimizer.step") < edited.index("scheduler.step")
    other_tool("9.9")
    result = command("apply", ".", *again, "--format=json")
    status, report = result.exit_code, json.loads(result.stdout)
    assert (status, found(report, "fixed"), file.read_text()) == (0, [], edited)


def test_rules_accumulate_and_only_ignore_takes_an_edit_back(project, command):
    file = project({"a.py": PRELUDE + HALF + DROPOUT}) / "a.py"
    apply(command, "--from", "0.3", "--select", "dropout-default")
    change(file, "first = 1", "first = 10")
    _, report = apply(command, "--select", "scalar-subscript")
    assert found(report, "fixed") == [(8, "scalar-subscript")]
    assert all(part in file.read_text() for part in ("training=False", ".item()", "first = 10", "/ 2"))
    apply(command, "--select", "scalar-subscript", "--ignore", "dropout-default")
    assert "training=False" not in file.read_text() and ".item()" in file.read_text()


@pytest.mark.usefixtures("forked")
def test_a_later_run_traces_the_original_with_ones_edits_and_is_remembered(project, command, other_tool):
    file = project({"a.py": PRELUDE + "open('missing')\n" + HIDDEN + DROPOUT}) / "a.py"
    assert apply(command, "--from", "0.3", "--run", "python a.py")[1]["runs"][0]["ending"] == "failed"
    change(file, "open('missing')\n", "")
    status, report = apply(command, "--run", "python a.py")
    assert (status, found(report, "fixed")) == (0, [(6, "integer-division")])
    traced = file.read_text()
    other_tool("9.9")
    assert (apply(command)[0], file.read_text()) == (0, traced)

    shutil.rmtree(file.with_name(".torch-migrate") / "copies")
    status, report = apply(command, "--select", "variable-wrapper")
    assert (status, found(report, "review"), file.read_text()) == (1, [(1, "missing-original")], traced)


@pytest.mark.usefixtures("forked")
def test_another_clone_finds_the_originals_in_git_and_keeps_traced_edits(project, command, tmp_path, monkeypatch):
    project({"a.py": PRELUDE + HIDDEN + DROPOUT})
    commit()
    apply(command, "--from", "0.3", "--run", "python a.py")
    commit()
    git("clone", "-q", ".", tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    assert apply(command, "--from", "0.3")[0] == 0 and not subprocess.check_output(["git", "status", "-s"])
    assert "python a.py" in apply(command, "--select", "variable-wrapper")[1]["findings"][0]["message"]
    assert apply(command, "--select", "variable-wrapper", "--run", "python a.py")[1]["changed"] == ["a.py"]
    assert "/ 2" not in (tmp_path / "clone/a.py").read_text().replace("// 2", "")
    assert command("undo").exit_code == 0 and (tmp_path / "clone/a.py").read_text() == PRELUDE + HIDDEN + DROPOUT


@pytest.mark.parametrize(
    "settled", ["return x[0].item()", "return x.data[0]  # torch-migrate: ignore[scalar-subscript]"]
)
@pytest.mark.parametrize("anew", [False, True])
def test_a_review_stays_open_until_it_is_settled(settled, anew, project, command, other_tool):
    file = project({"a.py": PRELUDE + DROPOUT + UNSURE}) / "a.py"
    assert found(apply(command, "--from", "0.3")[1], "review") == [(8, "scalar-subscript")]
    change(file, "def first(x):\n    return x.data[0]", "\n\ndef first(x):\n    return x.data[ 0 ]")
    other_tool("9.9" if anew else continuation.__version__)
    assert found(apply(command, "--select", "dropout-default")[1], "review") == [(10, "scalar-subscript")]
    change(file, "return x.data[ 0 ]", settled)
    assert command("check", ".").exit_code == 0


def test_a_conflict_is_a_review_and_loses_nothing(project, command):
    file = project({"a.py": PRELUDE + HALF + DROPOUT}) / "a.py"
    apply(command, "--from", "0.3", "--ignore", "dropout-default")
    change(file, "y = F.dropout", "z = F.dropout")
    edited = file.read_text()
    for _ in range(2):
        status, report = apply(command)
        assert (status, found(report, "review"), file.read_text()) == (1, [(9, "merge-conflict")], edited)
    assert "training=False" in report["findings"][0]["likely_edit"]


def test_answers_are_kept(project, command, other_tool):
    file = project({"a.py": PRELUDE + UNSURE + DROPOUT}) / "a.py"
    CliRunner().invoke(cli, ["apply", ".", "--from", "0.3", "-i"], input="y\nn\n")
    answered = file.read_text()
    assert "x.item()" in answered and "training" not in answered
    other_tool("9.9")
    assert (found(apply(command)[1], "review"), file.read_text()) == ([(8, "dropout-default")], answered)
    CliRunner().invoke(cli, ["apply", ".", "-i"], input="y\n")
    assert "x.item()" in file.read_text() and "training=False" in file.read_text()


def test_one_file_keeps_the_edits_that_rest_on_the_others(project, command):
    caller = PRELUDE + "import a\na.half(torch.LongTensor([3]))\n"
    file = project({"a.py": "def half(x):\n    return x / 2\n", "b.py": caller}) / "a.py"
    apply(command, "--from", "0.3")
    migrated = file.read_text()
    assert "x / 2" not in migrated
    assert apply(command, "a.py", "--select", "variable-wrapper")[0] == 0 and file.read_text() == migrated


def test_a_renamed_file_is_still_migrated(project, command):
    file = project({"a.py": PRELUDE + HALF}) / "a.py"
    apply(command, "--from", "0.3")
    change(file, "first = 1", "first = 10")
    moved = file.rename(file.with_name("b.py"))
    assert apply(command, "--select", "variable-wrapper")[1]["changed"] == ["b.py"]
    assert command("undo").exit_code == 0 and moved.read_text() == PRELUDE + HALF.replace("= 1", "= 10")
    assert not file.with_name("torch-migrate.json").exists()


def test_code_that_comes_later(project, command):
    folder = project({"a.py": PRELUDE + HALF, "excluded.py": PRELUDE + DROPOUT})
    apply(command, "--from", "0.3", "--exclude", "excluded.py")
    project({"new.py": PRELUDE + DROPOUT, "old.py": PRELUDE + DROPOUT + "Variable(torch.ones(1), volatile=True)\n"})
    change(folder / "a.py", "first = 1", "first = Variable(torch.ones(1), volatile=True)")
    _, report = apply(command)
    assert report["changed"] == ["excluded.py", "old.py"]
    assert found(report, "review") == [(7, "source-version"), (6, "dropout-default")]


def test_the_diff_has_the_record_and_a_copy_has_its_own(project, command, tmp_path, monkeypatch):
    folder = project({"a.py": PRELUDE + SCHEDULE})
    command("apply", ".", "--from", "0.3", "--output", tmp_path / "copy")
    subprocess.run(["git", "apply"], input=command("apply", ".", "--from", "0.3", "--diff").stdout_bytes, check=True)
    for place in (folder, tmp_path / "copy"):
        monkeypatch.chdir(place)
        assert json.loads((place / "torch-migrate.json").read_text())["files"]["a.py"]["from"] == "0.3.1"
        assert command("check", ".", "--from", "0.3").exit_code == 0
    assert command("undo").exit_code == 0 and (place / "a.py").read_text() == PRELUDE + SCHEDULE


def test_migrated_code_does_not_run_under_old_semantics(project, command):
    project({"a.py": PRELUDE + SCHEDULE})
    apply(command, "--from", "0.3")
    result = command("run", "--from", "0.3", "a.py")
    assert result.exit_code == 2 and "has been migrated" in result.stderr


@pytest.mark.parametrize("newer", ["nn.Flatten()", "x.zero_grad(set_to_none=False)", "with torch.no_grad(): pass"])
def test_a_file_with_newer_spellings_gets_only_edits_that_are_right_either_way(newer, project, command):
    code = PRELUDE + "half = torch.LongTensor([3]) / 2\nflat = torch.cat(torch.ones(2, 2))\n"
    folder = project({"a.py": f"{code}{newer}\n", "b.py": code})
    _, report = apply(command, "--from", "0.3")
    assert found(report, "review") == [(6, "integer-division")]
    assert ") / 2" in (folder / "a.py").read_text() and "list(" in (folder / "a.py").read_text()
    assert ") / 2" not in (folder / "b.py").read_text()


def test_the_tables_of_readings_name_rules():
    from migrate.rewrite import readings

    assert RULES.keys() >= readings.RIGHT_EITHER_WAY | readings.SAME_IN_0_3_AND_0_4
