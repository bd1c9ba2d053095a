"""Choose the command to type after `apply` or `check`."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.release import SPELLINGS
from migrate.report.command_line import CommandLine, as_operand, quoted
from migrate.rewrite.rule import Status
from migrate.sources.discover import RECORD, common_folder
from migrate.workflow.migration import Migration

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict

RUN_OPTIONS = ("--run", "--quick", "--max-steps", "--timeout", "--unconfined")
SAMPLE_RUN = "python train.py"
LONGEST_PATHS = 400  # characters; a shell's `*` can give thousands


@dataclass(frozen=True)
class Step:
    advice: str
    command: str = ""


@dataclass(frozen=True)
class Situation:
    migration: Migration
    typed: CommandLine
    written: bool
    verdict: Verdict | None = None
    at_keyboard: bool = False

    @property
    def output(self) -> str | None:
        return next(iter(self.typed.options.get("--output", ())), None)

    @property
    def base(self) -> Path:
        """The folder that `--output` is a copy of."""
        return common_folder(self.migration.paths)

    @property
    def copy_can_run(self) -> bool:
        return self.migration.paths == [self.migration.folder]

    @property
    def pending(self) -> bool:
        return bool(self.migration.changes) and not self.written

    @property
    def disagrees(self) -> bool:
        return self.verdict is not None and self.verdict.exit_code != 0

    @cached_property
    def folder_in_git(self) -> Path | None:
        """A folder whose last commit has every changed file."""
        changed = [change.path for change in self.migration.changes if change.before]
        return next((folder for folder in (self.migration.folder, self.base) if _is_committed(folder, changed)), None)

    @property
    def release(self) -> str:
        return next(name for name, release in SPELLINGS.items() if release is self.migration.detection.release)


def next_step(now: Situation) -> Step:
    migration = now.migration
    if now.typed.paths == ["-"]:
        return Step("One file shows less than its project does. For a migration, name the project's folder.")
    if migration.problems:
        where = " in the copy" if now.output else ""
        return _step(now, f"Next, deal with the errors above{where}, or --exclude those files, then:", _again(now))
    if not migration.files_read:
        return Step("There is no code to migrate under these paths.")
    if migration.detection.release is None and (migration.detection.doubt or not now.pending):
        return _naming_the_release(now)
    if any(run.failed for run in migration.runs):
        return _step(now, "Next, mend what made the run fail, then:", _again(now))
    if now.pending and not now.disagrees:
        return _writing(now)
    if now.at_keyboard and _has_edits_to_offer(now):
        stepping = (
            replace(_again(now), command="apply").without("--dry-run", "--format", "--verify").plus("--interactive")
        )
        return _step(now, "Next, step through the likely edits of the reviews:", stepping)
    if now.verdict is None or now.disagrees or migration.exit_code(now.written):
        return _verifying(now)
    return _reading(now)


def _again(now: Situation) -> CommandLine:
    """The same request, for the code as and where it is now."""
    line = now.typed
    if not now.written or not (now.migration.changes or now.output):
        return line
    line = line.without("--trace", "--output")  # the trace has been kept
    if now.migration.detection.release:
        line = line.plus("--from", now.release)
    if now.output is None:
        return line
    if "--run" in line.options and now.copy_can_run:
        return replace(line, paths=["."], folder=now.output)
    return replace(line, paths=[now.output]).without(*RUN_OPTIONS, "--verify")


def _step(now: Situation, advice: str, line: CommandLine) -> Step:
    if sum(len(path) + 1 for path in line.paths) > LONGEST_PATHS:
        advice = f"{advice.removesuffix(':')} (PATHS are those that you gave):"
        line = replace(line, paths=["PATHS"])
    return Step(advice, str(line))


def _naming_the_release(now: Situation) -> Step:
    line = _again(now).plus("--from", "0.3")
    if line.command == "apply":  # 0.3 is only an example, so it must not write
        line = line.without("--interactive").plus("--dry-run")
    if now.migration.detection.doubt:
        return _step(now, "Next, name the release that the code was written for, 0.3 or 0.4:", line)
    return _step(now, "If the code was written for PyTorch 0.3 or 0.4, name the release:", line)


def _writing(now: Situation) -> Step:
    line = replace(now.typed, command="apply").without("--dry-run")
    if "--run" in line.options:
        line = line.plus("--verify")
    hint = "" if now.migration.unreached is not None else " (--run COMMAND finds more)"
    return _step(now, f"Next, make the edits, which `undo` can take back{hint}:", line)


def _has_edits_to_offer(now: Situation) -> bool:
    if "--interactive" in now.typed.options:
        return False
    return any(finding.status is Status.REVIEW and finding.likely_edit for finding in now.migration.findings)


def _verifying(now: Situation) -> Step:
    migration, has_run = now.migration, "--run" in now.typed.options
    if any(run.failed for run in migration.results):
        advice = "Next, mend what makes the migrated code fail, then compare old and new"
    elif now.disagrees:
        advice = "Next, deal with what the comparison above found, then compare again"
    elif migration.count(Status.REVIEW):
        advice = "Next, edit or silence the places to review, then compare old and new"
    else:
        advice = "Next, compare the old and the new results"
    if now.pending:
        return _step(now, f"{advice}:", now.typed)
    if now.output and has_run and not now.copy_can_run:
        originals = now.typed.without("--output", "--interactive").plus("--dry-run").plus("--verify")
        return _step(now, f"{advice}, from the originals:", originals)
    folder = now.base if now.output else now.folder_in_git or migration.folder
    line = CommandLine("verify", (), {"--from": [now.release], **now.typed.only(*RUN_OPTIONS).options})
    if not has_run or folder != migration.folder:  # the user's commands work only from where they were typed
        advice, line = f"{advice}, with your own command", line.plus("--run", SAMPLE_RUN).plus("--quick")
    if now.output:
        return Step(f"{advice}:", str(line.plus("--before", _from_here(folder)).plus("--after", now.output)))
    is_recorded = any((above / RECORD).exists() for above in (now.base, *now.base.parents))
    if not now.folder_in_git and not is_recorded:
        needs_copy = migration.count(Status.REVIEW)
        advice += ". OLD is a copy of the old code, which git does not have" if needs_copy else ""
        line = line.plus("--before", "OLD" if needs_copy else _from_here(folder))
    if folder != Path.cwd():
        line = line.plus("--after", _from_here(folder))
    return Step(f"{advice}:", str(line))


def _reading(now: Situation) -> Step:
    migration = now.migration
    if migration.changes and now.output:
        folders = (quoted(as_operand(folder)) for folder in (_from_here(now.base), now.output))
        return Step("Last, read the edits:", f"diff -ru {' '.join(folders)}")
    if migration.changes and now.folder_in_git:
        elsewhere = f" -C {quoted(_from_here(now.folder_in_git))}" * (now.folder_in_git != Path.cwd())
        return Step("Last, read the edits and commit them:", f"git{elsewhere} diff")
    return Step("There is no further command to run.")


def _from_here(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd().parent) else str(path)


def _is_committed(folder: Path, files: Sequence[Path]) -> bool:
    try:
        listing = subprocess.run(["git", "ls-tree", "-rz", "--name-only", "HEAD"], cwd=folder, capture_output=True)
    except FileNotFoundError:
        return False
    committed = set(os.fsdecode(listing.stdout).split("\0"))
    return bool(listing.stdout) and all(file.relative_to(folder).as_posix() in committed for file in files)
