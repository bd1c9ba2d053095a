"""Which old release to imitate when the user names none."""

import contextlib

from migrate.harness.sides import Side
from migrate.project import config
from migrate.project.detect import detect, idioms
from migrate.release import Release
from migrate.sources.source import Source, Unreadable


def release_of(before: Side) -> Release | None:
    """The one in the project's settings, else the one that the old code shows."""
    if release := config.load(before.root).release:
        return release
    sources = []
    for name, content in before.files.items():
        with contextlib.suppress(Unreadable):
            sources.append(Source.of(before.root / name, content))
    return detect(before.root, idioms(sources)).release
