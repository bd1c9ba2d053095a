"""What earlier migrations did to the files under some paths, as their records tell."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from migrate.project import record
from migrate.project.record import Entry, Record
from migrate.project.store import Store, name_of
from migrate.sources import helper_modules
from migrate.sources.discover import RECORD, project_files
from migrate.sources.merging import Conflict, merged


class Past:
    """`entries` are those still in force, for all files of the records that were found, under the paths or not."""

    def __init__(self, paths: Sequence[Path], files: Sequence[Path], given: Mapping[Path, bytes] | None = None) -> None:
        folders = {folder for path in (*paths, *files) for folder in (path, *path.parents)}
        self.records = [record.read(folder) for folder in sorted(folders) if os.path.isfile(folder / RECORD)]
        self.entries: dict[Path, Entry] = {}
        self.moved: set[Path] = set()  # the old names of files that were renamed
        self._given, self._now = given or {}, dict(given or {})
        self._owners: dict[Path, Record] = {}
        for position, each in enumerate(self.records):
            self.records[position] = self._take_in(each)
        self._adopt([file for file in files if file not in self._owners] if self.records else [])

    @classmethod
    def under(cls, paths: Sequence[Path]) -> "Past":
        files = (file for path in paths for file in (project_files(path) if path.is_dir() else [path]))
        return cls(paths, [file for file in files if file.name == RECORD or file.suffix in (".py", ".ipynb")])

    def now(self, path: Path) -> bytes:
        if path not in self._now:
            self._now[path] = path.read_bytes()
        return self._now[path]

    def original(self, path: Path) -> bytes | None:
        return self._content(path, self.entries[path].original)

    def result(self, path: Path) -> bytes | None:
        """What the last `apply` made of the original, without a person's later edits."""
        return self._content(path, self.entries[path].result)

    def undone(self, path: Path) -> bytes:
        """The original, with what a person has changed since. Raises `Conflict`."""
        original, result = self.original(path), self.result(path)
        if original is None or result is None:
            raise Conflict("what it was is neither kept here nor in git's history")
        return merged(path, result, self.now(path), original)

    def helper_modules(self) -> set[Path]:
        """The files that a migration created."""
        named = (path for path in self.entries if helper_modules.is_named_so(path))
        return {path for path in named if self.entries[path].original == name_of(b"")}

    def is_edited(self, path: Path) -> bool:
        return name_of(self.now(path)) != self.entries[path].result

    def owner(self, path: Path) -> Record | None:
        """The record that has the file, or else the nearest in its repository that would."""
        if path in self._owners:
            return self._owners[path]
        for folder in (path, *path.parents):
            if found := next((each for each in self.records if each.folder == folder), None):
                return found
            if os.path.exists(folder / ".git"):
                break
        return None

    def appeared_later(self, path: Path) -> bool:
        if path in self._owners:
            return path in self.entries and self.entries[path].added_later
        owner = self.owner(path)
        return (
            owner is not None
            and not owner.folders.isdisjoint(path.parents)
            and owner.pending.isdisjoint((path, *path.parents))
        )

    def _content(self, path: Path, name: str) -> bytes | None:
        now = self.now(path)
        return now if name_of(now) == name else Store(self._owners[path].folder).content(name)

    def _take_in(self, found: Record) -> Record:
        """Git, say, can put files back. If it put back all, the record is of a migration that is no longer there."""
        present = [path for path in found.files if self._is_readable(path)]
        self._owners |= dict.fromkeys(found.files, found)
        self.entries |= {path: found.files[path] for path in present}
        changed = {path for path in present if found.files[path].original != found.files[path].result}
        put_back = {path for path in changed if self._is_put_back(path)}
        if not put_back or put_back != changed or self._given:
            self._drop(put_back)
            return found
        self._drop(found.files)
        self._owners = {path: owner for path, owner in self._owners.items() if owner is not found}
        return Record(found.folder, found.raw)

    def _drop(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self.entries.pop(path, None)

    def _is_readable(self, path: Path) -> bool:
        with contextlib.suppress(OSError):
            if path in self._given or (path.is_file() and path.resolve() == path):
                self.now(path)
        return path in self._now

    def _is_put_back(self, path: Path) -> bool:
        """It has a line that the migration took out, and none that it put in."""
        if not self.is_edited(path) or name_of(self.now(path)) == self.entries[path].original:
            return self.is_edited(path)
        original, result = self.original(path), self.result(path)
        if original is None or result is None:
            return False
        old, new, now = map(_lines, (original, result, self.now(path)))
        return any(now[line] > new[line] for line in old - new) and not any(now[line] > old[line] for line in new - old)

    def _adopt(self, unknown: Sequence[Path]) -> None:
        """A copy of a migrated file is migrated, and so is one that was renamed, edited or not."""
        known = [(path, each, entry) for each in self.records for path, entry in each.files.items()]
        by_result = {entry.result: (path, each, entry) for path, each, entry in known if entry.original != entry.result}
        gone = [(path, each, entry) for path, each, entry in known if not os.path.lexists(path)]
        results = [(_lines(Store(found[1].folder).content(found[2].result) or b""), found) for found in gone if unknown]
        for file in filter(self._is_readable, unknown):
            lines = _lines(self.now(file))
            alike = (found for result, found in results if 2 * (lines & result).total() > (lines | result).total())
            if (found := by_result.get(name_of(self.now(file))) or next(alike, None)) and file.is_relative_to(
                found[1].folder
            ):
                old_name, self._owners[file], entry = found
                self.entries[file] = entry
                self.moved |= {old_name} - self._now.keys()
                if self._is_put_back(file):
                    del self.entries[file]


def _lines(content: bytes) -> Counter[bytes]:
    return Counter(filter(None, (line.strip() for line in content.splitlines())))
