"""Name the statements that both sides have, so that a layer is known by the statement that builds it."""

import ast
import zlib
from collections import Counter
from collections.abc import Iterator

from migrate.harness.sides import Side

Places = dict[str, dict[int, int]]  # by path and line


def shared_places(before: Side, after: Side) -> dict[str, Places]:
    """By side."""
    found = {"before": list(_calls(before)), "after": list(_calls(after))}
    old, new = (Counter(name for _, _, name in each) for each in found.values())
    places: dict[str, Places] = {role: {} for role in found}
    for role, statements in found.items():
        for path, lines, name in statements:
            if old[name] == new[name]:
                places[role].setdefault(path, {}).update(dict.fromkeys(lines, name))
    return places


def _calls(side: Side) -> Iterator[tuple[str, range, int]]:
    for path in side.sources:
        tree = side.tree(path)
        for node in ast.walk(tree) if tree else ():
            if isinstance(node, ast.Assign | ast.Expr | ast.Return) and isinstance(node.value, ast.Call):
                lines = range(node.lineno, (node.end_lineno or 0) + 1)
                yield path, lines, zlib.crc32(ast.dump(node).encode())
