"""Put a migration on disk, and tell what could not be."""

import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from migrate.errors import UserError
from migrate.rewrite.outcome import Change, Finding, Problem
from migrate.rewrite.rule import Status
from migrate.sources.copying import staged_copy
from migrate.sources.discover import RECORD, STORE, common_folder
from migrate.sources.staging import Leftovers, Refused, Staged, discard
from migrate.workflow.migration import Migration

HARD_LINK_FINDING = "hard-link"


def write(migration: Migration, output: Path | None = None) -> None:
    """Make the changes in place, or in a copy at `output`.

    A file that cannot be replaced becomes a problem, and the others are still done. If the disk fails, none is.
    """
    if output:
        _write_copy(migration, output)
    else:
        replace_files(migration, partial(_recorded, migration))


def _recorded(migration: Migration, unwritten: set[Path]) -> Iterable[Change]:
    if not migration.ledger or not (changes := migration.ledger.changes(unwritten)):
        return ()
    migration.ledger.keep()
    return changes


def recover(paths: Sequence[Path], in_place: bool) -> str:
    """Deal with what a killed `apply` left, before the project is read. Gives what the user should know, if anything."""
    leftovers = Leftovers.under([path.resolve() for path in paths])
    if not in_place and leftovers.replacing_had_begun:
        raise UserError("an earlier apply was killed, and left this project half migrated; apply in place finishes it")
    if not in_place or not leftovers.files:
        return ""
    if not leftovers.replacing_had_begun:
        discard(leftovers.files)
        return "An earlier apply was killed before it changed anything. Its temporary files are removed."
    remaining = leftovers.still_to_replace()
    for staged in remaining:
        staged.finish()
    discard(leftovers.files)
    edited = len(leftovers.files) - len(remaining)
    return (
        f"An earlier apply was killed while it replaced files. Finished now: {sum(each.path.name != RECORD for each in remaining)}."
        + f" Edited since, and so migrated afresh: {edited}." * bool(edited)
    )


def _write_copy(migration: Migration, output: Path) -> None:
    contents = {change.path: change.after for change in migration.changes}
    try:
        with ExitStack() as until_tidy, staged_copy(migration.paths, contents, output) as copy:
            if migration.ledger:
                migration.ledger.keep_in_copy(common_folder(migration.paths), copy)
            until_tidy.enter_context(_too_late_to_interrupt())
            for entry in sorted(copy.iterdir()):
                entry.rename(output / entry.name)
    except OSError as error:
        raise UserError(f"cannot copy to {output}: {error}. The project itself is unchanged") from None


def replace_files(migration: Migration, record: Callable[[set[Path]], Iterable[Change]]) -> None:
    """Once the new files are on disk, `record` is told which were refused. Its changes are made with the others."""
    contents = {Staged(change.path, change.before): change.after for change in migration.changes}
    refused: dict[Path, OSError] = {}
    try:
        for staged, content in contents.items():
            at = staged.path
            try:
                staged.write(content)
            except Refused as error:
                refused[staged.path] = error
                discard([staged.draft])
        replaced = (each.path for each in contents if each.before and each.path not in refused)
        linked = [path for path in replaced if path.stat().st_nlink > 1]
        at = migration.root / STORE
        for change in record(set(refused)):
            at, staged = change.path, Staged(change.path, change.before)
            contents[staged] = change.after
            staged.write(change.after)
        accepted = [staged for staged in contents if staged.path not in refused]
        for staged in accepted:
            at = staged.path
            staged.draft.replace(staged.ready)
    except BaseException as error:
        discard(file for each in contents for file in (each.draft, each.ready))
        if not isinstance(error, OSError):
            raise
        migration.problems.append(Problem(at, 1, f"not written: {error.strerror or error}. No file was changed"))
        _withdraw(migration, {change.path for change in migration.changes})
        return
    with _too_late_to_interrupt():
        for staged in accepted:
            try:
                staged.finish()
            except OSError as error:
                refused[staged.path] = error
                discard([staged.ready])
    _report_refused(migration, refused)
    _report_hard_links(migration, [path for path in linked if path not in refused])


@contextmanager
def _too_late_to_interrupt() -> Iterator[None]:
    """The renames take a moment, and the report that follows them tells what was done."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _report_refused(migration: Migration, refused: dict[Path, OSError]) -> None:
    _withdraw(migration, set(refused))
    advice = ". The other files were; to finish, apply again"
    for path, error in refused.items():
        message = f"not written: {error.strerror or error}" + advice * bool(migration.changes)
        migration.problems.append(Problem(path, 1, message))


def _report_hard_links(migration: Migration, linked: list[Path]) -> None:
    if linked:
        others = f" So it is with {len(linked) - 1} more" * (len(linked) > 1)
        message = f"this was a hard link and is now a file of its own; its other names did not change with it.{others}"
        migration.findings.append(Finding(linked[0], 1, 1, HARD_LINK_FINDING, Status.NOTE, message.rstrip(".")))


def _withdraw(migration: Migration, unwritten: set[Path]) -> None:
    """Claim no edit that was not made, and no run of code that is not there."""
    if unwritten:
        migration.results = []
    migration.changes = [change for change in migration.changes if change.path not in unwritten]
    migration.findings = [f for f in migration.findings if f.status is not Status.FIXED or f.path not in unwritten]
