"""The end of the report: one screen, and the next command."""

import json
import math
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest

from migrate.harness.verdict import Comparison, Coverage, Result, Verdict
from migrate.project.detect import Detection
from migrate.release import Release
from migrate.report.command_line import CommandLine, quoted
from migrate.report.next_step import Situation, next_step
from migrate.report.summary import summary
from migrate.rewrite.outcome import Change, Finding, Problem
from migrate.rewrite.rule import Status
from migrate.workflow.migration import Migration
from tests.support import RULES, failed_run

OLD = "import torch.nn.functional as F\ny = F.dropout(x)\n"
UNSURE = "import torch\ndef first(x):\n    return x.data[0]\n"
SAMPLE = "--run 'python train.py' --quick"
RUN = {"--run": ["python m.py"]}


def commit(folder="."):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "old"]):
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def last_line(result):
    return result.output.splitlines()[-1].strip()


def finding(status, rule="volatile", message="changed", **fields):
    return Finding(Path.cwd() / "a.py", 1, 1, rule, status, message, **fields)


def migration(**fields):
    here = Path.cwd()
    fields = {"changes": [Change(here / "a.py", b"", b"")], "paths": [here], **fields}
    return Migration(root=here, detection=Detection(Release.V0_3_1), files_read=1, **fields)


def verdict(result):
    return Verdict("", "", "", "", {}, (Comparison("python m.py", "before", "after", result),), Coverage(0, ()), ())


@pytest.mark.parametrize("rules", [1, 5, 16, len(RULES)])
@pytest.mark.parametrize("paths", [1, 30, 3000])
def test_the_summary_fits_one_screen_and_counts_every_review(rules, paths, project):
    kinds = [(Status.REVIEW, ""), (Status.FIXED, "it was a bug"), (Status.FIXED, "")]
    findings = [finding(status, rule, message) for rule in list(RULES)[:rules] for status, message in kinds] * 11
    big = migration(findings=findings, unreached=[Path.cwd() / ("模" * 50)] * 99, problems=[Problem(Path("b"), 1, "")])
    step = next_step(Situation(big, CommandLine("apply", ["some/folder"] * paths, RUN), written=True))
    lines = list(map(click.unstyle, summary(big, list(RULES.values()), True, verdict(Result.DIFFERENT), step)))
    assert sum(math.ceil(len(line) / 80) or 1 for line in lines) <= 23
    assert max(map(len, lines[:-1])) <= 80 and lines[-1].startswith("  torch-migrate apply ")
    assert lines[0] == "To review, listed above:"
    reviews = "\n".join(lines[1:]).partition("Edits that keep")[0]
    named = len(set(re.findall(r"\b11 +([\w-]+)", reviews)) & set(RULES))
    assert named >= min(rules, 16)
    assert named == rules or f"{11 * (rules - named)} of {rules - named} other rule" in reviews


def test_the_suggested_commands_lead_from_check_to_verify(project, command):
    folder = project({"it's $mine/a.py": OLD, "it's $mine/requirements.txt": "torch==0.3.1"})
    commit()
    options = ["--ignore", "volatile", "--exclude", "x y", "--exclude", "*.z"]
    suggested = shlex.split(last_line(command("check", "it's $mine", *options)))
    assert suggested == ["torch-migrate", "apply", "it's $mine", *options]
    assert last_line(command(*suggested[1:])) == f"torch-migrate verify --from 0.3 {SAMPLE}"
    assert "training=False" in (folder / "it's $mine/a.py").read_text()


def test_without_git_the_old_code_is_kept(project, command):
    project({"src/a.py": OLD})
    dry = command("apply", "src", "--diff", "--from", "0.4.0", "--select", "dropout-default")
    assert dry.output.startswith("--- a/src/a.py")
    suggested = last_line(dry)
    assert suggested == "torch-migrate apply src --from 0.4.0 --select dropout-default"
    copied = command(*shlex.split(suggested)[1:], "--output", "copy")
    assert last_line(copied) == f"torch-migrate verify --from 0.4.0 {SAMPLE} --before src --after copy"
    assert last_line(command("apply", "src", "--from", "0.3")) == f"torch-migrate verify --from 0.3 {SAMPLE}"


def test_a_repository_below_the_current_folder(project, command):
    project({"repo/a.py": OLD})
    commit("repo")
    assert last_line(command("apply", "repo", "--from", "0.3")).endswith(f"{SAMPLE} --after repo")


def test_a_guessed_release_is_only_tried_without_writing(project, command):
    project({"a.py": OLD, "requirements.txt": "torch==0.3.1", "requirements-gpu.txt": "torch==0.4.1"})
    assert last_line(command("apply", ".")) == "torch-migrate apply . --from 0.3 --dry-run"
    assert last_line(command("check", ".")) == "torch-migrate check . --from 0.3"


def test_reviews_and_errors_are_listed_above_the_summary(project, command):
    project({"a.py": UNSURE, "b.py": b"'\xe9'"})
    listed, _, rest = command("apply", ".", "--from", "0.3").stderr.partition("To review")
    assert "a.py:3:12: review [scalar-subscript]" in listed and "b.py:1: error" in listed
    assert "1  scalar-subscript" in rest and "1 to review; 1 error." in rest and "deal with the errors above" in rest


LIKELY = {"status": Status.REVIEW, "likely_edit": "x.item()"}
VERIFY = "verify --from 0.3 --run 'python m.py'"


@pytest.mark.parametrize(
    ("options", "review", "result", "expected"),
    [
        ({**RUN, "--dry-run": []}, None, None, "apply . --run 'python m.py' --verify"),
        ({**RUN, "--dry-run": [], "--verify": []}, None, Result.DIFFERENT, "apply . --run 'python m.py' --dry-run --verify"),
        ({**RUN, "--max-steps": ["3"]}, None, None, f"{VERIFY} --max-steps 3"),
        ({**RUN, "--verify": []}, None, Result.DIFFERENT, VERIFY),
        ({**RUN, "--verify": []}, None, Result.EQUIVALENT, "git diff"),
        ({**RUN, "--verify": []}, LIKELY, Result.EQUIVALENT, "apply . --run 'python m.py' --from 0.3 --interactive"),
        ({**RUN, "--output": ["o t"]}, LIKELY, None, "cd 'o t' && torch-migrate apply . --run 'python m.py' --from 0.3 --interactive"),
        ({**RUN, "--output": ["out"], "--verify": []}, None, Result.EQUIVALENT, "diff -ru . out"),
        ({"--output": ["-out"], "--format": ["json"]}, LIKELY, None, "apply ./-out --from 0.3 --interactive"),
        ({"--trace": ["t.json"]}, LIKELY, None, "apply . --from 0.3 --interactive"),
        ({"--trace": ["t.json"]}, {**LIKELY, "from_run": True}, None, "apply . --from 0.3 --interactive"),
        (RUN, {"status": Status.REVIEW}, None, VERIFY),
        ({**RUN, "--interactive": []}, LIKELY, None, VERIFY),
    ],
)  # fmt: skip
def test_next_command(options, review, result, expected, project):
    project({"a.py": ""})
    commit()
    done = migration(findings=[finding(**review)] if review else [])
    typed = CommandLine("apply", ["."], options)
    step = next_step(Situation(done, typed, "--dry-run" not in options, result and verdict(result), at_keyboard=True))
    assert step.command.removeprefix("torch-migrate ") == expected


def test_a_failed_run_is_repeated(project):
    failed = migration(runs=[failed_run("python m.py")])
    step = next_step(Situation(failed, CommandLine("apply", ["."], RUN), written=True))
    assert step.command == "torch-migrate apply . --run 'python m.py' --from 0.3" and "fail" in step.advice


def test_modernising_edits_are_verified_like_any_other(project):
    tidied = migration(findings=[finding(Status.FIXED, "variable-wrapper")])
    assert "verify" in next_step(Situation(tidied, CommandLine("apply", ["."]), True)).command


@pytest.mark.parametrize("word", ["a b", "$(touch x)`y`", "it's", "\x1b[2J\n1'\\!", "\udcff.py", "模\u202e"])
def test_a_shell_reads_back_what_was_quoted(word):
    assert quoted(word).isprintable()
    echoed = subprocess.run(["bash", "-c", f"printf %s {quoted(word)}"], capture_output=True).stdout
    assert echoed.decode(errors="surrogateescape") == word


def test_evidence_is_shown_where_there_is_some(project, command, monkeypatch):
    findings = [finding(Status.REVIEW, evidence="`x` was a float tensor [16]"), finding(Status.REVIEW)]
    monkeypatch.setattr("migrate.workflow.planning.plan", lambda *arguments: migration(findings=findings))
    shown = command("check", ".").stdout
    assert shown.count("evidence:") == 1 and "\n    evidence: `x` was a float tensor [16]\n" in shown
    report = json.loads(command("check", ".", "--format", "json").stdout)
    assert [found["evidence"] for found in report["findings"]] == ["`x` was a float tensor [16]", None]
