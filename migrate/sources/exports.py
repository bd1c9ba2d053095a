"""Whether one file gets a name through another."""

import ast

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
