"""Turn an iterable into a list. Shared by several codemods."""

import ast

from migrate.rewrite import Code, Edit


def as_list(code: Code, iterable: ast.expr) -> Edit:
    """A generator expression brings its own parentheses."""
    return code.edit.wrap(iterable, "list{it}" if isinstance(iterable, ast.GeneratorExp) else "list({it})")
