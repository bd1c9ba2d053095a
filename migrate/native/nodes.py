"""The syntax tree of a C++ or CUDA file. Node types and field names are those of tree-sitter-cuda."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from migrate.sources.source import Span

NAMES = ("identifier", "field_identifier", "type_identifier", "namespace_identifier")


class Node(ast.AST):
    """It is an `ast.AST` only so that a `Proposal` can point at it."""

    def __init__(self, data: bytes, kind: str, start: int, end: int, parent: Node | None, role: str = "") -> None:
        self._data, self.type, self.start, self.end, self.parent, self.role = data, kind, start, end, parent, role
        self.children: list[Node] = []
        self.parts: list[Node] = []  # the children that are neither punctuation nor comments

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def text(self) -> str:
        return self._data[self.start : self.end].decode()

    @property
    def compact(self) -> str:
        """The text without white space, for comparing names and types."""
        return "".join(self.text.replace("\\", "").split())

    @property
    def operator(self) -> str:
        found = self.field("operator")
        return found.type if found else ""

    @property
    def bare(self) -> Node:
        """What is inside any parentheses."""
        node = self
        while node.type == "parenthesized_expression" and node.parts:
            node = node.parts[0]
        return node

    @property
    def grouped(self) -> Node:
        """The node with the parentheses around it."""
        node = self
        while node.parent and node.parent.type == "parenthesized_expression":
            node = node.parent
        return node

    @property
    def is_statement(self) -> bool:
        """Whether this expression stands alone, so that nothing uses its value."""
        return self.parent is not None and self.parent.type == "expression_statement"

    @property
    def is_assigned(self) -> bool:
        """Whether it is the left side of a plain `=`."""
        return self.role == "left" and self.parent is not None and self.parent.operator == "="

    def field(self, role: str) -> Node | None:
        return next((child for child in self.children if child.role == role), None)

    def contains(self, other: Node) -> bool:
        return self.start <= other.start and other.end <= self.end

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def enclosing(self, *types: str) -> Node | None:
        return next((node for node in self.ancestors() if node.type in types), None)

    def template_parameters(self) -> Iterator[Node]:
        """Everything in the `template <...>` lists that this node is under."""
        for above in self.ancestors():
            if above.type == "template_declaration" and (parameters := above.field("parameters")):
                yield from parameters.walk()

    def walk(self) -> Iterator[Node]:
        """This node and everything in it, in the order of the text."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)
