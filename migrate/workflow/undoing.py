"""Take back what `apply` did, and keep what a person has changed since."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from migrate.errors import UserError
from migrate.project.detect import Detection
from migrate.project.past import Past
from migrate.project.store import Store, name_of
from migrate.rewrite.outcome import Change
from migrate.sources.discover import common_folder
from migrate.sources.merging import Conflict
from migrate.workflow.migration import Migration
from migrate.workflow.writing import replace_files


@dataclass
class Undone:
    """`reversal` has the changes that bring the originals back. `left` has, by file, why it stays as it is."""

    reversal: Migration
    merged: list[Path] = field(default_factory=list)
    left: dict[Path, str] = field(default_factory=dict)


def undo(paths: Sequence[Path], write: bool) -> Undone:
    paths = [path.resolve() for path in paths]
    past = Past.under(paths)
    recorded = {path for record in past.records for path in record.files} - past.moved | past.entries.keys()
    files = sorted(file for file in recorded if any(file.is_relative_to(path) for path in paths))
    if not files:
        raise UserError("there is nothing to undo: no migration of these paths is recorded")
    result = Undone(Migration(paths, common_folder(paths), Detection(None)))
    modules = past.helper_modules()
    for path in sorted(files, key=modules.__contains__):
        staying = result.left.keys() | (past.entries.keys() - set(files))
        if path in modules and any(path.stem.encode() in past.now(other) for other in staying & past.entries.keys()):
            result.left[path] = "files that stay migrated import it"
        else:
            _plan(path, past, result)
    if write:
        replace_files(result.reversal, lambda unwritten: _forget(past, set(files) - unwritten - result.left.keys()))
    return result


def _plan(path: Path, past: Past, result: Undone) -> None:
    owner = past.owner(path)
    entry = past.entries.get(path) or (owner and not path.exists() and owner.files[path])
    if (
        not owner
        or not entry
        or entry.original == entry.result
        or (entry.original == name_of(b"") and not path.exists())
    ):
        return
    try:
        if path not in past.entries:
            raise Conflict("it has been deleted")
        content = past.undone(path)
    except Conflict as reason:
        copy = Store(owner.folder).copy(entry.original)
        where = result.reversal.shown(copy) if copy.exists() else f"git's blob {entry.original}"
        result.left[path] = f"{reason}; its original is {where}"
        return
    result.merged += [path] * (content != past.original(path))
    result.reversal.changes += [Change(path, past.now(path), content)] * (content != past.now(path))


def _forget(past: Past, undone: set[Path]) -> Iterable[Change]:
    """The files as they are now join the copies, which all stay: they cost little, and may be the only ones."""
    for record in past.records:
        own = {path: entry for path, entry in past.entries.items() if past.owner(path) is record}
        store = Store(record.folder)
        for path in filter(past.is_edited, undone & own.keys()):
            store.create()
            store.keep(past.now(path), path)
        files = {path: entry for path, entry in (record.files | own).items() if path not in undone | past.moved}
        rest = replace(record, files=files, pending=record.pending | (undone & own.keys()))
        if files.keys() != record.files.keys():
            yield Change(record.path, record.raw, rest.encode() if files else b"")
