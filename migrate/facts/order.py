"""An order of files that follows from what is in them, and not from what they are called."""

import ast
from collections import Counter
from collections.abc import Sequence

from migrate.sources.source import Source


def in_canonical_order(sources: Sequence[Source]) -> list[Source]:
    """The first callers of a function get a call context each, so precision depends on which file is read first."""
    sizes = Counter(len(source.nodes) for source in sources)

    def key(source: Source) -> tuple[int, list[str], str]:
        size = len(source.nodes)
        return (-size, list(map(_label, source.nodes)), source.text) if sizes[size] > 1 else (-size, [], "")

    return sorted(sources, key=key)


def _label(node: ast.AST) -> str:
    """Nothing that can be a module's name, since that changes with the file's."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    if isinstance(node, ast.Constant):  # a huge int has no decimal form
        return hex(node.value) if isinstance(node.value, int) else repr(node.value)
    return type(node).__name__
