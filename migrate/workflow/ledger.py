"""What a migration has to add to the project's records and stores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from migrate import trace
from migrate.project.past import Past
from migrate.project.record import Entry, Record, Rules
from migrate.project.store import Store
from migrate.release import Release
from migrate.rewrite.outcome import Change


@dataclass
class Ledger:
    """A new record goes into `home`. `rules` is `None` if the recorded files were not migrated anew."""

    past: Past
    home: Path
    tool: str
    rules: Rules | None
    commands: Sequence[str]
    folders: Sequence[Path]  # those that were migrated whole,
    pending: Sequence[Path]  # but for these
    traces: Mapping[Path, trace.FileTrace]
    entries: dict[Path, Entry] = field(default_factory=dict)
    contents: dict[Path, tuple[bytes, bytes]] = field(default_factory=dict)  # the original and the result

    def changes(self, unwritten: Iterable[Path] = ()) -> list[Change]:
        """To the records. `unwritten` are files that did not get their edits after all."""
        records = self._records(set(unwritten))
        return [Change(each.path, each.raw, each.encode()) for each in records if each.encode() != each.raw]

    def keep(self) -> None:
        """Fill the stores, which must come before any file is replaced."""
        for record in self._records(set()):
            self._fill(Store(record.folder), record.folder, record.files)

    def keep_in_copy(self, base: Path, copy: Path) -> None:
        """Give a record and a store to the `copy` of the folder `base`."""
        records = self._records(set())
        files = {path: entry for each in records for path, entry in each.files.items() if path.is_relative_to(base)}
        if not files:
            return
        self._fill(Store(copy), base, files)
        inside = (
            frozenset(p for each in records for p in getattr(each, name) if p.is_relative_to(base))
            for name in ("folders", "pending")
        )
        whole = Record(
            base, b"", records[0].tool, records[0].rules, records[0].commands, next(inside), next(inside), files
        )
        (copy / whole.path.name).write_bytes(whole.encode())
        for each in records:
            if each.folder != base and each.folder.is_relative_to(base):
                (copy / each.path.relative_to(base)).unlink(missing_ok=True)

    def _fill(self, store: Store, top: Path, files: Mapping[Path, Entry]) -> None:
        store.create()
        for path in files:
            known = self.contents.get(path) or (
                (self.past.original(path), self.past.result(path))
                if path in self.past.entries and top != store.project
                else ()
            )
            for content in known:
                if content is not None:
                    store.keep(content, path)
        by_release: dict[Release, trace.Trace] = {}
        for path, traced in self.traces.items():
            if path in files and (release := files[path].release):
                by_release.setdefault(release, trace.Trace(release)).files[path.relative_to(top).as_posix()] = traced
        for release, whole in by_release.items():
            trace.write(whole, store.trace_file(release))

    def _records(self, unwritten: set[Path]) -> list[Record]:
        fresh = Record(self.home)
        owners = {path: self.past.owner(path) or fresh for path in (*self.entries, *self.folders, *self.pending)}
        concerned = {id(owners[path]): owners[path] for path in self.entries} | {
            id(each): each for each in self.past.records if each.files
        }
        updated = (
            self._updated(each, [path for path, owner in owners.items() if owner is each], unwritten)
            for each in concerned.values()
        )
        return [each for each in updated if each.raw or any(map(_is_worth_recording, each.files.values()))]

    def _updated(self, record: Record, own: Sequence[Path], unwritten: set[Path]) -> Record:
        files = dict(self._entries(record, own, unwritten))
        folders = record.folders | {path for path in own if path in self.folders}
        folders |= {record.folder} if any(record.folder.is_relative_to(path) for path in self.folders) else set()
        left = {
            *record.pending,
            *record.files.keys() - self.past.moved,
            *(path for path in own if path in self.pending or path in unwritten),
        }
        pending = frozenset(
            path for path in left - files.keys() if not folders.isdisjoint(path.parents) and path.exists()
        )
        record = replace(record, folders=frozenset(folders), pending=pending, files=files)
        if self.rules is None:
            return record
        return replace(
            record, tool=self.tool, rules=self.rules, commands=list(dict.fromkeys([*record.commands, *self.commands]))
        )

    def _entries(self, record: Record, own: Sequence[Path], unwritten: set[Path]) -> Iterator[tuple[Path, Entry]]:
        # A file that is missing may be on another branch, or come back.
        yield from (
            (path, entry) for path, entry in record.files.items() if not path.exists() and path not in self.past.moved
        )
        for path, entry in self.past.entries.items():
            if self.past.owner(path) is record:
                yield path, replace(entry, behind=True) if path in unwritten else entry
        yield from ((path, self.entries[path]) for path in own if path in self.entries and path not in unwritten)


def _is_worth_recording(entry: Entry) -> bool:
    return entry.original != entry.result or bool(entry.reviews)
