"""Read a helper as text, without importing it."""

import ast
from functools import cache
from importlib import resources


def helper_text(helper: str) -> tuple[str, ...]:
    """The definition of `module.function`, after those of the others in its module that it needs."""
    module, _, name = helper.partition(".")
    definitions, needed = _definitions(module), [name]
    for each in needed:  # it grows on the way
        used = (node.id for node in ast.walk(definitions[each]) if isinstance(node, ast.Name))
        needed += [other for other in dict.fromkeys(used) if other in definitions and other not in needed]
    lines = _text(module).splitlines(keepends=True)
    wanted = (node for each, node in definitions.items() if each in needed)
    return tuple("".join(lines[node.lineno - 1 : node.end_lineno]) for node in wanted)


@cache
def _text(module: str) -> str:
    return resources.files(f"{__package__}.helpers").joinpath(f"{module}.py").read_text(encoding="utf-8")


@cache
def _definitions(module: str) -> dict[str, ast.FunctionDef | ast.ClassDef]:
    body = ast.parse(_text(module)).body
    return {node.name: node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
