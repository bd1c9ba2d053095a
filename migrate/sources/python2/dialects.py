"""Tell which files ran on Python 2. Most of them parse on Python 3, so their neighbours have to tell."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from ..origin import Dialect
from ..source import Source
from . import neighbours, signs
from .links import Link, links


def classify(sources: Sequence[Source]) -> None:
    """Set the `dialect` of each source."""
    certain = {source for source in sources if source.origin.needs_python_2}
    suspects = {source for source in sources if source.origin.converted_lines or signs.has_old_names(source)}
    told = {source for source in sources if neighbours.readme_says_python_2(source.path.parent)}
    certain, suspects = certain | (told & suspects), suspects | told
    if not certain and not suspects:
        return
    possible = {source for source in sources if not signs.needs_python_3(source)}
    graph = links(sources)
    certain &= possible
    _spread(certain, possible, lambda: {link.importer for link in graph if link.always and link.imported in certain})
    # `print(a, b)` showed a tuple on Python 2, so whoever wrote it more likely ran Python 3.
    likely = {s for s in possible if s in suspects or all(len(call.args) < 2 for call in signs.print_calls(s))}
    _spread(certain, likely, lambda: _imported_only_by(certain, graph))
    outvoted = _in_python_2_folders(sources, certain, possible)
    imported = {link.imported for link in graph}
    certain |= {s for s in outvoted - imported if s in suspects or not signs.print_calls(s)}
    _spread(certain, likely, lambda: _imported_only_by(certain, graph))
    either = (certain | suspects | outvoted) & possible
    either |= {link.importer for link in graph if link.always and link.imported in suspects & possible} & likely
    _spread(either, possible, lambda: {link.imported for link in graph if link.importer in either})
    for source in either:
        source.dialect = Dialect.PYTHON_2 if source in certain else Dialect.EITHER


def _spread(found: set[Source], possible: set[Source], step: Callable[[], set[Source]]) -> None:
    while new := (step() & possible) - found:
        found |= new


def _imported_only_by(importers: set[Source], graph: Sequence[Link]) -> set[Source]:
    """What `importers` reach, and no other program does. Files may import each other in a circle."""
    reached = set(importers)
    everything = {link.imported for link in graph}
    _spread(reached, everything, lambda: {link.imported for link in graph if link.importer in reached})
    others = {link.importer for link in graph} - reached
    _spread(others, everything - importers, lambda: {link.imported for link in graph if link.importer in others})
    return reached - others


def _in_python_2_folders(sources: Sequence[Source], certain: set[Source], possible: set[Source]) -> set[Source]:
    """A folder follows most of its own files, or the folder above it. Never the one below, which may be vendored."""
    folders: dict[Path, set[Source]] = defaultdict(set)
    for source in sources:
        if source.tree.body:
            folders[source.path.parent].add(source)
    old: dict[Path, bool] = {}
    for folder, files in sorted(folders.items()):
        inherited = next((old[above] for above in folder.parents if above in old), False)
        old[folder] = files <= possible and (inherited or 2 * len(files & certain) > len(files))
    return {source for folder, files in folders.items() if old[folder] for source in files}
