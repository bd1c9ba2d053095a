"""A migration as a code host wants it: places in the repository's files, each with a level and one message."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.report.text import last_output, told_runs
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Status
from migrate.workflow.migration import Migration

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict


class Level(IntEnum):
    ERROR = 0
    WARNING = 1
    NOTE = 2


@dataclass(frozen=True)
class Alert:
    """Its position is in the file as it was, and for a notebook in the JSON."""

    finding: Finding
    level: Level
    message: str
    line: int
    column: int
    end_column: int | None  # just past the code on this line


@dataclass(frozen=True)
class Failure:
    message: str
    path: Path | None = None
    line: int = 1


class Repository:
    def __init__(self, migration: Migration) -> None:
        folder = migration.folder
        self.root = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), folder)
        self._contents = {change.path: change.before for change in migration.changes}

    def name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def as_it_was(self, path: Path) -> bytes:
        if path not in self._contents:
            self._contents[path] = path.read_bytes()
        return self._contents[path]


def alerts(migration: Migration, repository: Repository, written: bool) -> list[Alert]:
    """The most important first."""
    return sorted((_alert(finding, repository, written) for finding in migration.findings), key=lambda a: a.level)


def _alert(finding: Finding, repository: Repository, written: bool) -> Alert:
    level, lines = Level.NOTE, [finding.message]
    if finding.evidence:
        lines.append(f"Evidence: {finding.evidence}")
    if finding.likely_edit:
        lines.append(f"Likely edit: {finding.likely_edit}")
    if finding.status is Status.REVIEW:
        level = Level.ERROR
    elif finding.status is Status.FIXED:
        level = Level.NOTE if written else Level.WARNING
        lines.append("This was rewritten." if written else "`torch-migrate apply` rewrites this.")
    if finding.cell is None:
        line, column, end = finding.line, finding.column, len(finding.source_line.rstrip()) + 1
    else:
        from migrate.report.notebook_places import place_in_json

        lines.append(f"In cell {finding.cell}, line {finding.line}.")
        raw = repository.as_it_was(finding.path)
        line, column, end = place_in_json(raw, finding.cell, finding.line, finding.column)
    return Alert(finding, level, "\n".join(lines), line, column, end if end > column else None)


def failures(migration: Migration, verdict: Verdict | None) -> Iterator[Failure]:
    """What makes the command fail and is no finding."""
    for problem in migration.problems:
        yield Failure(problem.message, problem.path, problem.line)
    for run, ending in told_runs(migration):
        if run.failed:
            yield Failure("\n".join([f"`{run.command}` {ending}", *last_output(run)]))
    if verdict is not None and verdict.exit_code:
        from migrate.report.verdict_text import verdict_text

        yield Failure(verdict_text(verdict))
