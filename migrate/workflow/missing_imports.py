"""Find what the migrated code imports, where no run went, and the installed libraries lack."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.facts.imports import Modules
from migrate.harness import imports
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Status
from migrate.sources import notebook
from migrate.sources.python2.signs import is_guarded
from migrate.sources.source import Source
from migrate.sources.versions import Version
from migrate.workflow.attempt import Attempt
from migrate.workflow.reviews import opened, still_open
from migrate.workflow.runs import IMPORT_FINDING

_WHERE_IT_IS = re.compile(r" \([^()]*\)$")  # Python adds the library's path


class Place(NamedTuple):
    path: Path
    line: int  # of the migrated text


def missing_imports(attempt: Attempt, files: Sequence[Path]) -> Iterator[Finding]:
    migration, changes = attempt.migration, {change.path: change for change in attempt.migration.changes}
    python = (file for file in files if file.suffix in (".py", notebook.SUFFIX) and file.is_file())
    versions = {file: Version(file, changes[file].after if file in changes else file.read_bytes()) for file in python}
    sources = [version.source for version in versions.values() if version.source]
    modules, places = Modules(sources, migration.root), dict[str, list[Place]]()
    for source in sources:
        for statement, line in _library_imports(source, modules):
            places.setdefault(statement, []).append(Place(source.path, line))
    untried = [statement for statement, found in places.items() if not any(attempt.ran(*place) for place in found)]
    failed = imports.failures(untried, migration.limits) if untried else {}
    reviewed = {(each.path, each.cell, each.line) for each in migration.findings if each.status is Status.REVIEW}

    def finding(place: Place, status: Status, message: str) -> Finding:
        after = versions[place.path]
        before = Version(place.path, changes[place.path].before) if place.path in changes else after
        at = before.place(after.moved(place.line, before)[0])
        return Finding(place.path, at.line, at.column, IMPORT_FINDING, status, message, at.text, "", True, at.cell)

    for statement, error in failed.items():
        message = f"`{statement}` fails with the libraries installed here: {_WHERE_IT_IS.sub('', error or '')}"
        found = {place: finding(place, Status.REVIEW, message) for place in places[statement] if error}
        if reviewed.isdisjoint((each.path, each.cell, each.line) for each in found.values()):
            for place, each in found.items():
                if still_open([opened(each, versions[place.path], place.line)], versions[place.path]):
                    yield each
                    break
    if absent := [statement for statement, error in failed.items() if error is None]:
        names = ", ".join(sorted({statement.split()[1].partition(".")[0] for statement in absent}))
        yield finding(places[absent[0]][0], Status.NOTE, f"not installed here, and so not checked: {names}")


def _library_imports(source: Source, modules: Modules) -> Iterator[tuple[str, int]]:
    """Each as a statement that imports one name."""
    statements: list[ast.Import | ast.ImportFrom] = [*source.all(ast.Import), *source.all(ast.ImportFrom)]
    for node in statements:
        if getattr(node, "level", 0) or is_guarded(source, node):
            continue
        for alias in node.names:
            module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            if module != "__future__" and modules.find(source, module.partition(".")[0]) is None:
                yield f"from {module} " * isinstance(node, ast.ImportFrom) + f"import {alias.name}", node.lineno
