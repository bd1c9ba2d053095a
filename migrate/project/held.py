"""Edits that made the migrated code fail. They stay reviews for as long as their line stands."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from migrate.rewrite.outcome import Finding, Hold
from migrate.rewrite.rule import Status
from migrate.sources.discover import STORE
from migrate.sources.source import Source

_SUBJECT, _FIELDS = "held", ("path", "rule", "text", "reason")


def read(folders: Iterable[Path]) -> list[Hold]:
    """From the stores at the top of these folders."""
    holds = []
    for folder in (folder for folder in folders if (folder / STORE).is_dir()):
        from migrate.project.store import Store  # slow to import, and most projects that are checked have none

        store = Store(folder)
        holds += [Hold(store.path(entry.pop("path")), **entry) for entry in store.read(_SUBJECT, _FIELDS)]
    return holds


def add(root: Path, holds: Sequence[Hold]) -> None:
    from migrate.project.store import Store

    store = Store(root)
    store.write(
        _SUBJECT, [vars(hold) | {"path": store.name(hold.path)} for hold in dict.fromkeys([*read([root]), *holds])]
    )


def reminders(sources: Sequence[Source], holds: Sequence[Hold]) -> Iterator[Finding]:
    """An edit that rested on a run is not proposed without one, and its place must not pass as done."""
    by_path = {source.path: source for source in sources}
    for hold in holds:
        if source := by_path.get(hold.path):
            for place in (source.origin.place(line, 1) for line in range(1, len(source.line_starts))):
                if place.text.strip() == hold.text:
                    column = len(place.text) - len(place.text.lstrip()) + 1
                    message = f"an edit is needed here; the one that was tried was taken back, because {hold.reason}"
                    yield Finding(
                        hold.path, place.line, column, hold.rule, Status.REVIEW, message, place.text, cell=place.cell
                    )
