"""Which function each name of a file belongs to, and where it is used."""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .source import Source

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.Module)


class Scopes:
    """Class bodies and comprehensions count as part of the function or module around them."""

    def __init__(self, source: Source) -> None:
        self._parents = source.parents
        self._scopes: dict[ast.AST, ast.AST] = {}
        self._variables: dict[tuple[str, ast.AST], list[ast.Name]] = {}
        self.bound: dict[ast.AST, set[str]] = defaultdict(set)
        self._mentions = source.names(ast.Name)
        for name in source.all(ast.Name):
            if type(name.ctx) is not ast.Load:
                self.bound[self.of(name)].add(name.id)
        stores = (node for node in source.all(ast.Attribute) if type(node.ctx) is ast.Store)
        on_self = sorted((node.lineno, node.attr) for node in stores if getattr(node.value, "id", "") == "self")
        self.set_on_self = [line for line, _ in on_self], [name for _, name in on_self]
        definitions: list[ast.FunctionDef | ast.ClassDef] = [*source.all(ast.FunctionDef), *source.all(ast.ClassDef)]
        for definition in definitions:
            if not isinstance(self._parents[definition], ast.ClassDef):
                self.bound[self.of(definition)].add(definition.name)
        for alias in source.all(ast.alias):
            self.bound[self.of(alias)].add(alias.asname or alias.name.partition(".")[0])
        for parameter in source.all(ast.arg):
            self.bound[self.of(parameter)].add(parameter.arg)
        declarations: list[ast.Global | ast.Nonlocal] = [*source.all(ast.Global), *source.all(ast.Nonlocal)]
        for declaration in declarations:
            self.bound[self.of(declaration)] -= set(declaration.names)
            if isinstance(declaration, ast.Global):
                self.bound[source.tree] |= set(declaration.names)

    def of(self, node: ast.AST) -> ast.AST:
        path = []
        while (scope := self._scopes.get(node)) is None:
            path.append(node)
            node = self._parents[node]
            if isinstance(node, SCOPES):
                scope = node
                break
        self._scopes.update(dict.fromkeys(path, scope))
        return scope

    def owner(self, name: str, at: ast.AST) -> ast.AST:
        """The scope whose variable `name` means at `at`."""
        scope = self.of(at)
        while name not in self.bound[scope] and not isinstance(scope, ast.Module):
            scope = self.of(scope)
        return scope

    def mentions(self, name: ast.Name) -> list[ast.Name]:
        """Every read and write of the same variable."""
        owner = self.owner(name.id, name)
        if (name.id, owner) not in self._variables:
            for other in self._mentions[name.id]:
                self._variables.setdefault((name.id, self.owner(name.id, other)), []).append(other)
        return self._variables[name.id, owner]
