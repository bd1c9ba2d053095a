"""What a migration of some paths comes to."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from migrate.harness.limits import Limits
from migrate.project.detect import Detection
from migrate.rewrite.outcome import Change, Finding, Problem
from migrate.rewrite.rule import Status
from migrate.workflow.ledger import Ledger
from migrate.workflow.runs import Run
from migrate.workflow.unreached import Function


@dataclass
class Migration:
    paths: list[Path]
    root: Path
    detection: Detection
    files_read: int = 0
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    undecided: list[Finding] = field(default_factory=list)
    unlisted_undecided: int = 0
    problems: list[Problem] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    limits: Limits = field(default_factory=Limits)  # of those runs
    results: list[Run] = field(default_factory=list)  # the same commands on the migrated code, up to one that broke
    originals: Mapping[Path, bytes] = field(default_factory=dict)  # of files that were migrated before
    ledger: Ledger | None = None
    unreached_functions: list[Function] = field(default_factory=list)
    unreached: list[Path] | None = None  # files that use torch and that no run loaded; None if nothing was traced

    @cached_property
    def folder(self) -> Path:
        """Where commands run and paths in reports start: the current folder, or else the project's."""
        return Path.cwd() if all(path.is_relative_to(Path.cwd()) for path in self.paths) else self.root

    @property
    def outside(self) -> list[Path]:
        """What the runs tried to write outside their scratch copy."""
        return sorted({path for run in (*self.runs, *self.results) for path in run.outcome.outside})

    def count(self, status: Status) -> int:
        if status is Status.UNDECIDED:
            return len(self.undecided) + self.unlisted_undecided
        return sum(finding.status is status for finding in self.findings)

    def exit_code(self, written: bool) -> int:
        has_failed = any(run.failed for run in (*self.runs, *self.results))
        left_to_do = self.count(Status.REVIEW) or (self.changes and not written) or has_failed
        return 2 if self.problems else int(bool(left_to_do))

    def shown(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()
