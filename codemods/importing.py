"""Edits that need an import. Shared by several codemods."""

import ast
from dataclasses import replace

from migrate.rewrite import Code, Edit


def importing(code: Code, module: str, edit: Edit) -> Edit:
    return edit if code.edit.style.imports(module) else replace(edit, needs=(*edit.needs, f"import {module}"))


def refer_to(code: Code, node: ast.expr, dotted: str) -> Edit:
    """Put a builtin, or `module.name`, in the place of `node`."""
    module, edit = dotted.rpartition(".")[0], code.edit.replace(node, dotted)
    return importing(code, module, edit) if module else edit


def rewrite_import(code: Code, node: ast.stmt, statements: list[str]) -> Edit:
    """Put `statements` in the place of one."""
    if not statements:
        return code.edit.delete(node)
    margin = code.edit.style.margin(node)
    separator = "; " if margin is None else code.edit.style.newline + margin
    return Edit(code.source, code.source.span(node), (separator.join(statements),))


def spelled(name: str, bound_as: str) -> str:
    return name if name == bound_as else f"{name} as {bound_as}"


def move_names(code: Code, node: ast.ImportFrom, moved: dict[str, str]) -> Edit:
    """Import some of a statement's names from their new dotted places, under the names that they had."""
    groups: dict[str, list[str]] = {}
    for alias in node.names:
        module, _, name = moved.get(alias.name, f"{node.module}.{alias.name}").rpartition(".")
        groups.setdefault(module or "builtins", []).append(spelled(name, alias.asname or alias.name))
    return rewrite_import(code, node, [f"from {module} import {', '.join(names)}" for module, names in groups.items()])
