"""What the page says about a line of code, whether a rule said it or `verify` did."""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeVar

from migrate.harness.verdict import Location, Result, Verdict, role_of
from migrate.report.text import keeps_a_bug, line_of
from migrate.sources import notebook
from migrate.sources.notebook.document import NotANotebook, Notebook
from migrate.workflow.migration import Migration

Key = TypeVar("Key")


class Kind(StrEnum):
    """The most pressing first."""

    DIFFERS = "differs"
    CAUSE = "likely cause"
    ERROR = "error"
    REVIEW = "review"
    HAZARD = "hazard"
    KEPT_BUG = "kept bug"
    NOTE = "note"
    FIXED = "fixed"
    MODERNISING = "modernising"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Spot:
    path: str
    side: str  # "before" or "after"
    cell: int | None
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{line_of(self.cell, self.line)}"


@dataclass(frozen=True, eq=False)
class Remark:
    spot: Spot
    kind: Kind
    rule: str = ""
    message: str = ""
    evidence: str = ""
    likely_edit: str = ""
    from_run: bool = False
    times: int = 1  # that the same is said of this line


def tally(remarks: Iterable[Remark], key: Callable[[Remark], Key]) -> Counter[Key]:
    return Counter(key(remark) for remark in remarks for _ in range(remark.times))


def of_migration(migration: Migration) -> Iterator[Remark]:
    for found, times in Counter(replace(finding, column=1) for finding in migration.findings).items():
        spot = Spot(migration.shown(found.path), "before", found.cell, found.line)
        said = found.rule, found.message, found.evidence, found.likely_edit
        kind = Kind.KEPT_BUG if keeps_a_bug(found) else Kind.MODERNISING if found.modernises else Kind(found.status)
        yield Remark(spot, kind, *said, found.from_run, times)
    for problem in migration.problems:
        yield Remark(Spot(migration.shown(problem.path), "before", None, problem.line), Kind.ERROR, "", problem.message)


class Spots:
    """A run counts a notebook's lines through all its cells, and the page within each."""

    def __init__(self, files: Mapping[str, Mapping[str, bytes]]) -> None:
        self._files = files
        self._notebook = functools.cache(Notebook)

    def of(self, side: str, location: Location) -> Spot:
        path, line = location
        if path.endswith(notebook.SUFFIX) and (raw := self._files.get(side, {}).get(path)):
            with contextlib.suppress(NotANotebook, IndexError):  # a run can write a file of that name
                place = self._notebook(raw).place(line, 1)
                return Spot(path, side, place.cell, place.line)
        return Spot(path, side, None, line)


def of_verdict(verdict: Verdict, spots: Spots) -> Iterator[Remark]:
    once: dict[tuple[Spot, Kind, str, str], None] = {}  # several commands and devices find the same
    for comparison in verdict.comparisons:
        if comparison.result is Result.DIFFERENT and (difference := comparison.difference):
            sides = (comparison.second, difference.second.location), (comparison.first, difference.first.location)
            for spot in [spots.of(role_of(name), location) for name, location in sides if location][:1]:
                once[spot, Kind.DIFFERS, "", difference.summary] = None
            for cause in difference.causes:
                once[spots.of("before", cause.location), Kind.CAUSE, cause.name, "the old code relied on this"] = None
    yield from (Remark(*fields) for fields in once)
    for hazard in verdict.hazards:
        yield Remark(spots.of(hazard.side, hazard.location), Kind.HAZARD, hazard.name, hazard.message, hazard.advice)
    yield from (Remark(spots.of("after", location), Kind.NOT_RUN) for location in verdict.coverage.missed)
