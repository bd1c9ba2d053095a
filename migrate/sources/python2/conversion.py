"""Decide whether a text has Python 2's syntax, and give its Python 3 form."""

import ast
import re
from collections import Counter

from ..syntax import parse

# Print statements that Python 3 parses as something else: `print`, `print >>f, x` and `print("%d") % x`.
_DOUBTFUL_PRINT = re.compile(r"\bprint(?:[ \t]*(?:$|\r|>>|[#;\[-])|\b.*\)[ \t]*[%.,+*])", re.MULTILINE)


def has_print_statement(text: str, tree: ast.Module) -> bool:
    if "print_function" in text or not _DOUBTFUL_PRINT.search(text):
        return False
    for statement in ast.walk(tree):
        if isinstance(statement, ast.Expr):
            node: ast.AST | None = statement.value
            is_call = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
            while isinstance(node, ast.BinOp | ast.Tuple | ast.Call | ast.Attribute | ast.Subscript):
                node = next(ast.iter_child_nodes(node))
            starts_it = getattr(node, "col_offset", None) == statement.col_offset
            if not is_call and starts_it and getattr(node, "id", "") == "print":
                return True
    return False


def converted(text: str) -> str | None:
    """None if `text` is not Python 2, or cannot be converted without loss."""
    from . import fixers

    newlines = Counter(re.findall(r"\r\n|\r|\n", text))
    newline = next(iter(newlines)) if len(newlines) == 1 else "\n"
    result = fixers.fixed(text.replace(newline, "\n"))
    if result is None or result.count("#") < text.count("#"):  # a fixer dropped a comment
        return None
    if not _parses(result):
        result = fixers.with_tabs_expanded(result)
    return result.replace("\n", newline) if _parses(result) else None


def _parses(text: str) -> bool:
    try:
        parse(text, "<python 2>")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def is_print_call(text: str, tree: ast.Module) -> bool:
    """Whether the text calls `print` as Python 3 does, with no `__future__` import to say why."""
    calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    return "print_function" not in text and any(getattr(callee, "id", "") == "print" for callee in calls)
