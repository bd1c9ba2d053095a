"""Run a notebook's code cells from top to bottom, as one script."""

import ast
import linecache

from ..sources.notebook.script import PREAMBLE
from ..sources.source import Source


def prepare(source: Source, filename: str) -> None:
    """Give the tree what a kernel provides, and let tracebacks show the code in place of the JSON."""
    for place, cause in source.origin.unparsed:
        raise SyntaxError(f"{filename}, cell {place.cell}, line {place.line}: {cause}")
    linecache.cache[filename] = (len(source.text), None, source.text.splitlines(keepends=True), filename)
    # Any cell may begin with these, and on Python 3 they do nothing.
    body = [statement for statement in source.tree.body if getattr(statement, "module", "") != "__future__"]
    source.tree.body = [*ast.parse(PREAMBLE).body, *body]
