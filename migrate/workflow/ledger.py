"""What a migration has to add to the project's records and stores."""

from collections.abc import Iterable, Mapping, Sequence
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
        changes = (Change(each.path, each.raw, each.encode()) for each in self._records(set(unwritten)))
        return [change for change in changes if change.after != change.before]

    def keep(self) -> None:
        """Fill the stores, which must come before any file is replaced."""
        for record in self._records(set()):
            self._fill(Store(record.folder), record, self.contents)

    def keep_in_copy(self, base: Path, copy: Path) -> None:
        """Give the `copy` of the folder `base` one record, and a store that has all it names."""
        records = self._records(set())
        files = {path: entry for each in records for path, entry in each.files.items() if path.is_relative_to(base)}
        if not files:
            return
        folders = frozenset(path for each in records for path in each.folders if path.is_relative_to(base))
        pending = frozenset(path for each in records for path in each.pending if path.is_relative_to(base))
        whole = replace(records[0], folder=base, folders=folders, pending=pending, files=files)
        earlier = {
            path: (self.past.original(path), self.past.result(path)) for path in files.keys() & self.past.entries
        }
        self._fill(Store(copy), whole, {**earlier, **self.contents})
        for record in (each for each in records if each.folder.is_relative_to(base)):
            (copy / record.path.relative_to(base)).unlink(missing_ok=True)
        (copy / whole.path.name).write_bytes(whole.encode())

    def _fill(self, store: Store, record: Record, contents: Mapping[Path, Sequence[bytes | None]]) -> None:
        store.create()
        by_release: dict[Release, trace.Trace] = {}
        for path, entry in record.files.items():
            for content in contents.get(path, ()):
                if content is not None:
                    store.keep(content, path)
            if entry.release and path in self.traces:
                whole = by_release.setdefault(entry.release, trace.Trace(entry.release))
                whole.files[record.name(path)] = self.traces[path]
        for release, whole in by_release.items():
            trace.write(whole, store.trace_file(release))

    def _records(self, unwritten: set[Path]) -> list[Record]:
        new, found = Record(self.home), []
        owners = {path: self.past.owner(path) or new for path in (*self.entries, *self.folders, *self.pending)}
        for record in (*self.past.records, new):
            updated = self._updated(record, {path for path, owner in owners.items() if owner is record}, unwritten)
            if updated.files and (record.raw or any(map(_is_worth_recording, updated.files.values()))):
                found.append(updated)
        return found

    def _updated(self, record: Record, own: set[Path], unwritten: set[Path]) -> Record:
        named = record.files.keys() - self.past.moved
        # A file that is missing may be on another branch, or come back.
        files = {path: record.files[path] for path in named if not path.exists()}
        for path, entry in self.past.entries.items():
            if self.past.owner(path) is record:
                files[path] = replace(entry, behind=True) if path in unwritten else entry
        files |= {path: self.entries[path] for path in (own - unwritten) & self.entries.keys()}
        folders = record.folders | own.intersection(self.folders)
        if any(record.folder.is_relative_to(folder) for folder in self.folders):
            folders |= {record.folder}
        left = (record.pending | named | own.intersection([*self.pending, *unwritten])) - files.keys()
        pending = frozenset(path for path in left if not folders.isdisjoint(path.parents) and path.exists())
        record = replace(record, folders=folders, pending=pending, files=files)
        if self.rules is None:
            return record
        commands = list(dict.fromkeys([*record.commands, *self.commands]))
        return replace(record, tool=self.tool, rules=self.rules, commands=commands)


def _is_worth_recording(entry: Entry) -> bool:
    return entry.original != entry.result or bool(entry.reviews)
