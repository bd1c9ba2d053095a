"""Take back what `apply` did, and keep what a person has changed since."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from migrate.errors import UserError
from migrate.project import originals
from migrate.project.detect import Detection
from migrate.project.originals import Applied
from migrate.rewrite.outcome import Change
from migrate.sources import notebook
from migrate.sources.discover import common_folder
from migrate.sources.merging import merged
from migrate.sources.source import Source, Unreadable
from migrate.workflow.migration import Migration
from migrate.workflow.writing import replace_files


@dataclass
class Undone:
    """`reversal` has the changes that bring the originals back. `left` has, by file, why it stays as it is."""

    reversal: Migration
    merged: list[Path] = field(default_factory=list)
    left: dict[Path, str] = field(default_factory=dict)


class _Stuck(Exception):
    pass


def undo(paths: Sequence[Path], write: bool) -> Undone:
    paths = [path.resolve() for path in paths]
    histories = originals.histories(paths)
    if not histories:
        raise UserError("there is nothing to undo: apply has kept no originals for these paths")
    result = Undone(Migration(paths, common_folder(paths), Detection(None)))
    for path, history in histories.items():
        if changes := [applied for applied in history if applied.is_change]:
            try:
                _plan(path, changes, result)
            except _Stuck as reason:
                original = result.reversal.shown(changes[0].store.copy(changes[0].before))
                result.left[path] = f"{reason}; its original is {original}"
    if write:

        def keep_the_present(changes: Sequence[Change]) -> None:
            for change in changes:
                histories[change.path][-1].store.keep(change.before, change.path)

        planned = {change.path for change in result.reversal.changes}
        replace_files(result.reversal, first=keep_the_present)
        unfinished = result.left.keys() | planned - {change.path for change in result.reversal.changes}
        originals.forget({each for path, history in histories.items() if path not in unfinished for each in history})
    return result


def _plan(path: Path, changes: Sequence[Applied], result: Undone) -> None:
    if not path.is_file():
        raise _Stuck("it has been moved or deleted")
    content = now = path.read_bytes()
    for applied in reversed(changes):
        content = _without(applied, content)
    if content != changes[0].original:
        if _is_valid(path, now) and not _is_valid(path, content):
            raise _Stuck("your later edits would not be valid in the original")
        result.merged.append(path)
    if content != now:
        result.reversal.changes.append(Change(path, now, content))


def _without(applied: Applied, content: bytes) -> bytes:
    try:
        result = merged(applied.result, content, applied.original)
    except FileNotFoundError:
        raise _Stuck("you have edited it since, and merging needs git") from None
    if result is None:
        raise _Stuck("you have since edited a line that apply changed")
    return result


def _is_valid(path: Path, content: bytes) -> bool:
    try:
        return path.suffix not in ("", ".py", notebook.SUFFIX) or not Source.of(path, content).origin.unparsed
    except Unreadable:
        return False
