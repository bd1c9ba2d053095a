"""What each file was before `apply` changed it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from migrate.project.store import Store, stores_of
from migrate.rewrite.outcome import Change

_SUBJECT, _FIELDS = "applied", ("path", "time", "before", "after")


@dataclass(frozen=True)
class Applied:
    """What one `apply` did to one file. `before` and `after` name copies in the store, and can be the same."""

    store: Store
    path: Path
    time: str
    before: str
    after: str

    @property
    def is_change(self) -> bool:
        return self.before != self.after

    @property
    def original(self) -> bytes:
        return self.store.content(self.before)

    @property
    def result(self) -> bytes:
        return self.store.content(self.after)

    @property
    def is_in_force(self) -> bool:
        """Whether the file now comes from this result. Git, say, may have put it back."""
        if not self.is_change or not self.path.is_file():
            return False
        now = self.path.read_bytes()
        return _distance(now, self.result) <= _distance(now, self.original)


def keep(store: Store, changes: Sequence[Change], others: Iterable[Path]) -> None:
    """The `others` are kept as they are, since a person may port them by hand and then ask for a comparison."""
    log, time = _read(store), datetime.now(UTC).isoformat()
    changed = {each.path for each in log if each.is_change}
    put_back = changed - {each.path for each in log if each.is_in_force}
    if put_back:  # if all were, then what was kept of the other files is out of date too
        log = [each for each in log if each.path not in put_back and put_back != changed]
    for change in changes:
        copies = [store.keep(content, change.path) for content in (change.before, change.after)]
        log.append(Applied(store, change.path, time, *copies))
    for path in sorted(set(others) - {each.path for each in log}):
        copy = store.keep(path.read_bytes(), path)
        log.append(Applied(store, path, time, copy, copy))
    _write(store, log)


def histories(paths: Sequence[Path]) -> dict[Path, list[Applied]]:
    """For each file under `paths` that is kept, the earliest first."""
    found = defaultdict(list)
    for applied in sorted((each for store in stores_of(paths) for each in _read(store)), key=lambda each: each.time):
        if any(applied.path.is_relative_to(path) for path in paths):
            found[applied.path].append(applied)
    return dict(sorted(found.items()))


def forget(undone: set[Applied]) -> None:
    """The copies stay: they cost little, and may be the only ones."""
    for store in {each.store for each in undone}:
        _write(store, [each for each in _read(store) if each not in undone])


def _read(store: Store) -> list[Applied]:
    entries = store.read(_SUBJECT, _FIELDS)
    return [Applied(store, store.path(each["path"]), each["time"], each["before"], each["after"]) for each in entries]


def _write(store: Store, log: Sequence[Applied]) -> None:
    rows = ((store.name(each.path), each.time, each.before, each.after) for each in log)
    store.write(_SUBJECT, [dict(zip(_FIELDS, row, strict=True)) for row in rows])


def _distance(one: bytes, other: bytes) -> int:
    mine, theirs = Counter(one.splitlines()), Counter(other.splitlines())
    return ((mine - theirs) + (theirs - mine)).total()
