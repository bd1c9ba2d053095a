"""What comes after what, however the statements are spread over lines. Shared by several codemods."""

import ast
from typing import Any

from migrate.rewrite import Code


def start_of(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def later_mentions(code: Code, variable: ast.Name, after: ast.expr) -> list[ast.Name]:
    """Those in statements that begin after `after`."""
    mentions = code.source.scopes.mentions(variable)
    return [name for name in mentions if start_of(code.statement(name)) > start_of(after)]


def first_to_run(code: Code, mentions: list[ast.Name]) -> ast.Name | None:
    """In `x = f(x)`, the read comes first."""
    return min(
        mentions, key=lambda name: (start_of(code.statement(name)), isinstance(name.ctx, ast.Store)), default=None
    )
