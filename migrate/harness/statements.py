"""The statements of a file that do its work, so that one can say how many of them ran."""

import ast
from typing import NamedTuple

_IDLE = (ast.Import, ast.ImportFrom, ast.Pass, ast.Raise, ast.Global, ast.Nonlocal, ast.Try)
_WORDING = frozenset({"__repr__", "__str__", "extra_repr"})


class Statement(NamedTuple):
    """It ran if `line` did. `lines` leave out its body. `functions` hold it, outermost first, with their lines."""

    line: int
    lines: range
    functions: tuple[tuple[str, int], ...]


def statements(tree: ast.Module | None, executable: set[int]) -> list[Statement]:
    found = []
    pending: list[tuple[ast.AST, str, tuple[tuple[str, int], ...]]] = [(tree, "", ())] if tree else []
    while pending:
        node, prefix, functions = pending.pop()
        children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            if node.name in _WORDING:
                continue
            if not isinstance(node, ast.ClassDef):
                functions = *functions, (prefix + node.name, node.lineno)
            prefix += f"{node.name}."
        elif isinstance(node, ast.stmt) and not isinstance(node, _IDLE) and not _is_docstring(node):
            body = [child.lineno for child in children if isinstance(child, ast.stmt)]
            lines = range(node.lineno, max(min(body, default=(node.end_lineno or 0) + 1), node.lineno + 1))
            if line := next((line for line in lines if line in executable), None):
                found.append(Statement(line, lines, functions))
        pending += [(child, prefix, functions) for child in reversed(children)]
    return found


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
