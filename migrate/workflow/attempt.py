"""One run of the user's commands on a migration's result, told in the lines of the files as they are before it."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.harness.edits import Edits
from migrate.harness.sides import Side
from migrate.harness.trial import Tried, try_out
from migrate.harness.verdict import Location
from migrate.sources.origin import Place
from migrate.sources.source import Source, Unreadable
from migrate.workflow.migration import Migration
from migrate.workflow.runs import Run


class Line(NamedTuple):
    """`number` counts in the text that is analysed, and `place` in the file."""

    path: Path
    number: int
    place: Place


def sides_of(migration: Migration, originals: Mapping[Path, bytes]) -> tuple[Side, Side]:
    """Both are laid over the project's folder, so it does not matter which of them has been written."""
    before = {**{change.path: change.before for change in migration.changes}, **originals}
    after = {change.path: change.after for change in migration.changes}
    old, new = (
        {migration.shown(path): each[path] for path in each if path.is_relative_to(migration.folder)}
        for each in (before, after)
    )
    return Side(migration.folder, "the old code", old), Side(migration.folder, "the migrated code", new)


class Attempt:
    def __init__(self, migration: Migration) -> None:
        self.migration = migration
        self._before, self._after = sides_of(migration, {})
        commands, must_work = [run.command for run in migration.runs], [not run.failed for run in migration.runs]
        self._tried = try_out(self._after, commands, migration.limits, must_work)
        self.runs = [Run(command, tried.outcome) for command, tried in zip(commands, self._tried, strict=False)]
        self.is_broken = self._last.outcome.failed and must_work[len(self._tried) - 1]
        self._sources: dict[tuple[Side, str], Source | None] = {}

    @cached_property
    def frames(self) -> list[Line]:
        """Where it failed, the innermost first."""
        return self._as_they_were(reversed(self._last.outcome.frames))

    @cached_property
    def executed(self) -> list[Line]:
        """The lines that ran, the latest to begin first."""
        return self._as_they_were(reversed([line for tried in self._tried for line in tried.lines]))

    def ran(self, path: Path, line: int) -> bool:
        """For a line of the migrated text."""
        return Location(self.migration.shown(path), line) in self._lines

    def got_further_than(self, other: "Attempt") -> bool:
        if not self.is_broken or len(self.runs) != len(other.runs):
            return not self.is_broken or len(self.runs) > len(other.runs)
        mine, theirs = self._unedited_lines(other), other._unedited_lines(self)
        return mine > theirs and self.frames[:1] != other.frames[:1]

    @property
    def _last(self) -> Tried:
        return self._tried[-1]

    @cached_property
    def _lines(self) -> set[Location]:
        return {line for tried in self._tried for line in tried.lines}

    @cached_property
    def _forwards(self) -> Edits:
        return Edits(self._before, self._after)

    @cached_property
    def _backwards(self) -> Edits:
        return Edits(self._after, self._before)

    def _unedited_lines(self, other: "Attempt") -> set[Location]:
        """Those that the last command ran, and that neither attempt changed."""
        traced_back = map(self._backwards.in_after, self._last.lines)
        return {line for line, is_edited in traced_back if not is_edited and not other._forwards.in_after(line)[1]}

    def _as_they_were(self, locations: Iterable[Location]) -> list[Line]:
        found = []
        for name, number in dict.fromkeys(self._backwards.in_after(location)[0] for location in locations):
            if source := self._source(self._before, name):
                found.append(Line(source.path, number, source.origin.place(number, 1)))
        return found

    def _source(self, side: Side, name: str) -> Source | None:
        if (side, name) not in self._sources:
            try:
                self._sources[side, name] = Source.of(side.root / name, side.files[name])
            except (KeyError, Unreadable):
                self._sources[side, name] = None
        return self._sources[side, name]
