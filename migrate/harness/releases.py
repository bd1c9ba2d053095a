"""Which old release to imitate when the user names none."""

import contextlib
from pathlib import Path

from migrate import config
from migrate.detect import detect, idioms
from migrate.errors import UserError
from migrate.harness.sides import Side
from migrate.release import SPELLINGS, Release
from migrate.sources.source import Source, Unreadable


def old_release(spelling: str | None, before: Side) -> Release | None:
    """The one that was named, else the one in the project's settings, else the one that the old code shows."""
    if spelling is not None:
        if spelling not in SPELLINGS:
            raise UserError(f"{spelling!r} is not a release; use one of {', '.join(SPELLINGS)}")
        return SPELLINGS[spelling]
    if release := config.load(before.root).release:
        return release
    sources = []
    for name, content in before.files.items():
        with contextlib.suppress(Unreadable):
            sources.append(Source.of(before.root / Path(name), content))
    return detect(before.root, idioms(sources)).release
