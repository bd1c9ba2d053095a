"""What the engines make of some originals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from migrate.release import Release
from migrate.rewrite.outcome import Change, Finding, Problem
from migrate.rewrite.passes import Rewrite
from migrate.sources.origin import Dialect
from migrate.workflow.unreached import Function


class Reading(NamedTuple):
    release: Release | None
    dialect: Dialect | None
    original: bytes


@dataclass
class Fresh:
    changes: list[Change]
    findings: list[Finding]
    problems: list[Problem]
    counted: list[Path] = field(default_factory=list)  # the files that were read
    readings: dict[Path, Reading] = field(default_factory=dict)  # of those that were migrated
    unreached: list[Function] = field(default_factory=list)
    helper_modules: dict[Path, dict[str, str]] = field(default_factory=dict)

    def add(self, done: Rewrite, readings: Mapping[Path, Reading]) -> None:
        self.changes += done.changes
        self.findings += [*done.findings, *done.undecided]
        self.problems += done.problems
        self.helper_modules |= done.helper_modules
        failed = {problem.path for problem in done.problems}
        self.readings |= {path: reading for path, reading in readings.items() if path not in failed}

    @classmethod
    def joined(cls, parts: Sequence["Fresh"]) -> "Fresh":
        whole = cls([], [], [])
        for part in parts:
            for name in ("changes", "findings", "problems", "counted", "unreached"):
                getattr(whole, name).extend(getattr(part, name))
            whole.readings |= part.readings
            whole.helper_modules |= part.helper_modules
        return whole
