"""Read and edit imports. Shared by several codemods."""

import ast
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from migrate.rewrite import Answer, Code, Edit, fixed, takes
from migrate.rewrite.python2 import is_guarded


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


def moved_import(code: Code, node: ast.ImportFrom, places: Mapping[str, str], when: str = "today") -> Answer:
    """Mend an import of anything that `places` gives a new dotted name."""
    moved = {alias.name: new for alias in node.names if (new := places.get(f"{node.module}.{alias.name}"))}
    if not moved or node.level or is_guarded(code.source, node):
        return None
    old, new = next(iter(moved.items()))
    return fixed(node, f"{node.module}.{old} is {new} {when}", move_names(code, node, moved))


def library_imports(code: Code, node: ast.Import | ast.ImportFrom) -> dict[ast.alias, str]:
    """The dotted names that the statement imports, other than from the project's own modules."""
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return {alias: prefix + alias.name for alias in node.names if code.facts.name(alias)}


def listed_part(dotted: str, names: Container[str]) -> str:
    """`dotted` or a module that holds it, whichever is among `names`; else empty."""
    while dotted and dotted not in names:
        dotted = dotted.rpartition(".")[0]
    return dotted


def is_unused(code: Code, node: ast.Import | ast.ImportFrom, aliases: Sequence[ast.alias] = ()) -> bool:
    """Whether neither this file nor another can need a name that the statement binds, or one of its `aliases`."""
    bound = {alias.asname or alias.name for alias in aliases or node.names}
    if code.source.path.stem == "__init__" or any("." in name or name == "*" for name in bound):
        return False
    others = (other for other in code.project.files.values() if other is not code)
    return bound.isdisjoint(code.source.names(ast.Name)) and not any(
        takes(other.source, bound, code.source.path.stem) for other in others
    )
