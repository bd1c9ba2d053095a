"""Uses of a name that its own file does not show as code."""

import ast
import re

from migrate.sources.source import Source


def takes(source: Source, names: set[str], module: str) -> bool:
    """With `*`, by importing one of them, or as an attribute of the module."""
    if not any(name in source.text for name in names):
        return False
    if not (names - source.scopes.bound[source.tree]).isdisjoint(source.names(ast.Name)):
        return True
    if module not in source.text:
        return False
    imports = (line for line in source.all(ast.ImportFrom) if (line.module or "").rpartition(".")[2] == module)
    aliases = {module, *(alias.asname for alias in source.all(ast.alias) if alias.name.rpartition(".")[2] == module)}
    owners = (node.value for node in source.all(ast.Attribute) if node.attr in names)
    return any(alias.name in names for line in imports for alias in line.names) or any(
        ast.unparse(owner).rpartition(".")[2] in aliases for owner in owners
    )


def may_be_used_in_text(source: Source, name: str) -> bool:
    """Through `eval` and its kin, or in a doctest or a notebook's magic."""
    for runner in (*source.named(ast.Name, "eval"), *source.named(ast.Name, "exec")):
        arguments = getattr(source.parents[runner], "args", None)
        text = ast.unparse(arguments[0]) if arguments else ""
        if name in text or not re.match(r"f?['\"]\w+\.", text):  # a name from a given module is not this one
            return True
    is_in_an_example = re.search(rf"(>>>|^\s*[%!]).*\b{name}\b", source.text, re.MULTILINE)
    return bool(is_in_an_example) or "__all__" in source.text
