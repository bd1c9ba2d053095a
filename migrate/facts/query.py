"""The one interface through which codemods learn what an expression is."""

import ast

from migrate.facts.heap import Function
from migrate.facts.library import indexing
from migrate.facts.state import State
from migrate.facts.values import ANYTHING, Fact


class Facts:
    def __init__(self, known: dict[object, Fact], callees: dict[ast.AST, list[Function]], state: State) -> None:
        self._known, self._callees, self._state = known, callees, state

    def of(self, node: ast.AST | None) -> Fact:
        """What `node` evaluated to in the old release. For a subscript being assigned to: what stood there."""
        return self._known.get(node) or ANYTHING

    def name(self, node: ast.AST) -> str | None:
        """The dotted library name that `node` stands for, whatever it was imported as."""
        return self.of(node).name

    def before(self, node: ast.AugAssign) -> Fact:
        """The target of `x += y` before the statement."""
        return self._known.get((node, "target")) or ANYTHING

    def layer_input(self, constructor: ast.Call) -> Fact:
        """What the layer that `constructor` builds is called with."""
        return self._known.get((constructor, "input")) or ANYTHING

    def elements(self, iterable: Fact) -> Fact:
        return iterable.map(lambda value: indexing.element(self._state, value)) or ANYTHING

    def values(self, mapping: Fact) -> Fact:
        return mapping.map(self._state.contents) or ANYTHING

    def callees(self, call: ast.AST) -> list[Function]:
        """The project's functions that `call` is seen to reach directly."""
        return self._callees.get(call, [])
