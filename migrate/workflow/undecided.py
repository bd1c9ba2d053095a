"""The undecided places of a comparison's old side, where they stand in the new one."""

import contextlib
from collections.abc import Iterator, Sequence

from migrate.harness.edits import Edits
from migrate.harness.verdict import Location, Place
from migrate.release import Release
from migrate.rewrite import Rule
from migrate.rewrite.engine import rewrite
from migrate.sources.source import Source, Unreadable


def undecided_places(release: Release | None, rules: Sequence[Rule], edits: Edits) -> Iterator[Place]:
    root, sources = edits.before.root, []
    for name, content in edits.before.sources.items():
        with contextlib.suppress(Unreadable):
            sources += [Source.of(root / name, content)] if name.endswith(".py") else []
    for place in rewrite(
        sources, root, release, [rule for rule in rules if not (rule.opt_in or rule.tidies)]
    ).undecided:
        location, _ = edits.in_after(Location(place.path.relative_to(root).as_posix(), place.line))
        yield Place(place.rule, location)
