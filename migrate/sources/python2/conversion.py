"""Decide whether a text has Python 2's syntax, and give its Python 3 form."""

import ast
import re
from collections import Counter

from ..syntax import parse

# Print statements that Python 3 parses as something else: `print >>f, x` and `print("%d") % x`.
# A bare `print` and `print(x),` are harmless there, and are left over in many Python 3 programs.
_DOUBTFUL_PRINT = re.compile(r"\bprint(?:[ \t]*(?:>>|[\[-])|\b.*\)[ \t]*[%.,+*])")


def has_print_statement(text: str, tree: ast.Module) -> bool:
    if "print_function" in text or not _DOUBTFUL_PRINT.search(text):
        return False
    for statement in ast.walk(tree):
        if isinstance(statement, ast.Expr):
            node: ast.AST | None = statement.value
            if isinstance(node, ast.Tuple) and len(node.elts) == 1:
                node = node.elts[0]
            is_harmless = isinstance(node, ast.Name) or isinstance(getattr(node, "func", None), ast.Name)
            while isinstance(node, ast.BinOp | ast.Tuple | ast.Call | ast.Attribute | ast.Subscript):
                node = next(ast.iter_child_nodes(node), None)
            starts_it = getattr(node, "col_offset", None) == statement.col_offset
            if not is_harmless and starts_it and getattr(node, "id", "") == "print":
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
    if not parses(result):
        result = fixers.with_tabs_expanded(result)
    return result.replace("\n", newline) if parses(result) else None


def parses(text: str) -> bool:
    try:
        parse(text, "<python 2>")
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True
