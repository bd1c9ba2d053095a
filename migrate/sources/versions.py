"""Follow a line or a statement from one version of a file to another."""

import ast
import copy
import difflib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from migrate.sources import notebook
from migrate.sources.origin import Place, split_lines
from migrate.sources.source import Source, Unreadable

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_WIDEST_SEARCH = 200  # lines


class Version:
    """One content of a file in any language. Its lines are those of the text that is analysed, from 1."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.source: Source | None = None
        if path.suffix in ("", ".py", notebook.SUFFIX):
            try:
                self.source = Source.of(path, content)
            except Unreadable:
                self.source = None
        self.lines = split_lines(self.source.text if self.source else content.decode(errors="replace"))
        self._opcodes: dict[Version, list[tuple[str, int, int, int, int]]] = {}

    def place(self, line: int, column: int | None = None) -> Place:
        """By default, where the line's code begins."""
        text = self.lines[min(line, len(self.lines)) - 1]
        column = column or len(text) - len(text.lstrip()) + 1
        return self.source.origin.place(line, column) if self.source else Place(line, column, text)

    def line_at(self, cell: int | None, line: int) -> int:
        return self._by_place.get((cell, line), min(line, len(self.lines)))

    def moved(self, line: int, other: "Version") -> tuple[int, bool]:
        """Where a line is in the other version, and whether it is unchanged there."""
        if other not in self._opcodes:
            mine, theirs = ([text.strip() for text in version.lines] for version in (self, other))
            self._opcodes[other] = list(difflib.SequenceMatcher(None, mine, theirs, autojunk=False).get_opcodes())
        for tag, start, end, new_start, new_end in self._opcodes[other]:
            if start < line <= end:
                if tag == "equal":
                    return new_start + line - start, True
                near = range(new_start, min(new_end, new_start + _WIDEST_SEARCH)) or [max(0, new_start - 1)]
                likeness = {
                    at: difflib.SequenceMatcher(None, self.lines[line - 1], other.lines[at]).ratio() for at in near
                }
                return max(near, key=likeness.__getitem__) + 1, False
        return len(other.lines), False

    def statement(self, line: int) -> str:
        """The statement at a line, without its layout, its comments or the block under it."""
        return next((text for lines, text in reversed(self._statements) if line in lines), self.lines[line - 1].strip())

    def find(self, statement: str, near: int) -> range | None:
        """The lines of such a statement."""
        found = [lines for lines, text in self._statements if text == statement]
        found = found or [range(n, n + 1) for n, text in enumerate(self.lines, 1) if text.strip() == statement]
        return min(found, key=lambda lines: 0 if near in lines else abs(lines.start - near), default=None)

    @cached_property
    def _by_place(self) -> dict[tuple[int | None, int], int]:
        places = ((self.place(number), number) for number in range(len(self.lines), 0, -1))
        return {(place.cell, place.line): number for place, number in places}

    @cached_property
    def _statements(self) -> list[tuple[range, str]]:
        return list(_headers(self.source)) if self.source else []


def _headers(source: Source) -> Iterator[tuple[range, str]]:
    for node in source.nodes:
        if isinstance(node, ast.stmt):
            header, body = copy.copy(node), getattr(node, "body", None)
            vars(header).update({name: [] for name in _BLOCKS if hasattr(node, name)})
            last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno or node.lineno
            try:
                yield range(node.lineno, last + 1), ast.unparse(header).strip()
            except RecursionError:
                yield range(node.lineno, last + 1), source.line(node.lineno).strip()
