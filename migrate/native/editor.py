"""Make edits from nodes."""

import re

from migrate.native.nodes import Node
from migrate.native.source import NativeSource
from migrate.rewrite.edits import Edit
from migrate.sources.source import Span

Part = Node | Span | str
BLANK = re.compile(rb"(?:\s|\\\r?\n)*")


class NativeEditor:
    def __init__(self, source: NativeSource) -> None:
        self.source = source

    def replace(self, where: Node | Span, *parts: Part, include: str = "") -> Edit:
        """Put `parts` in its place. A node or span among them keeps its own edits; `include` is a header they need."""
        pieces = tuple(part.span if isinstance(part, Node) else part for part in parts if part != "")
        span = where.span if isinstance(where, Node) else where
        return Edit(self.source, span, pieces, (include,) if include else ())

    def append(self, node: Node, suffix: str) -> Edit:
        return self.replace(node, node, suffix)

    def arguments(self, call: Node, first: int = 0) -> Span:
        """The arguments of a call from the `first` on, with the comments among them."""
        arguments = call.field("arguments")
        assert arguments
        opening = [child for child in arguments.children if child.type in ("(", ",")][first]
        blank = BLANK.match(self.source.data, opening.end)
        assert blank
        return Span(blank.end(), arguments.parts[-1].end)

    def delete(self, statement: Node) -> Edit:
        """Remove a statement or a directive, and its line if nothing else is on it. Its comments stay."""
        data, starts = self.source.data, self.source.line_starts
        end = max(node.end for node in statement.walk() if not node.children and node.type not in ("comment", "\n"))
        start_of_line = starts[self.source.position(statement.start)[0] - 1]
        end_of_line = starts[self.source.position(end - 1)[0]]
        rest = data[end:end_of_line]
        if not (data[start_of_line : statement.start] + rest).strip():
            return self.replace(Span(start_of_line, end_of_line))
        return self.replace(Span(statement.start, end + len(rest) - len(rest.lstrip(b" \t"))))
