"""The functions that no traced run entered."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.sources.source import Source

if TYPE_CHECKING:
    from migrate.trace import FileTrace

_COMPUTING = (ast.Call, ast.BinOp, ast.Subscript, ast.AugAssign, ast.Compare)
_WORDING = frozenset({"__repr__", "__str__", "extra_repr"})


@dataclass(frozen=True)
class Function:
    path: Path
    line: int
    cell: int | None
    name: str


def unreached_functions(source: Source, traced: "FileTrace | None") -> Iterator[Function]:
    """A function can get tensors without naming torch, so all that compute anything count."""
    lines = {position.lineno for position in traced.sites} if traced else set()
    pending: list[tuple[ast.AST, str]] = [(source.tree, "")]
    while pending:
        node, prefix = pending.pop()
        if isinstance(node, ast.FunctionDef) and lines.isdisjoint(
            range(node.body[0].lineno, (node.end_lineno or 0) + 1)
        ):
            working = (statement for statement in node.body if not isinstance(statement, ast.Raise))
            computes = any(isinstance(inner, _COMPUTING) for statement in working for inner in ast.walk(statement))
            if computes and node.name not in _WORDING:
                place = source.origin.place(node.lineno, 1)
                yield Function(source.path, place.line, place.cell, prefix + node.name)
            continue
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            prefix += f"{node.name}."
        children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        pending += [(child, prefix) for child in reversed(children)]
