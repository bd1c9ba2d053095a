"""Edits to a file's text, and their composition in one pass."""

import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from migrate.sources.source import Source, Span


@dataclass(frozen=True)
class Edit:
    """Replace `span` by `parts`. A part that is a span stands for that text, with its own edits made."""

    source: Source
    span: Span
    parts: tuple[str | Span, ...]
    needs: tuple[str, ...] = ()  # imports and helpers that the file must have
    nests: Span | None = None  # the statements that it puts under a header, or takes from under one

    @property
    def wraps(self) -> bool:
        return self.span in self.parts

    @property
    def adds_a_line(self) -> bool:
        return not self.nests and any(isinstance(part, str) and ("\n" in part or "\r" in part) for part in self.parts)

    def moves(self, other: "Edit") -> bool:
        """Whether the other edit is within the lines whose margin this one changes."""
        return self.source is other.source and bool(self.nests and self.nests.start < other.span.start < self.nests.end)

    def covers(self, other: "Edit") -> bool:
        a, b = self.span, other.span
        return self.source is other.source and a.start <= b.start and b.end <= a.end

    def nests_across(self, other: "Edit") -> bool:
        a, b = self.nests, other.nests
        return self.source is other.source and bool(a and b and a.start < b.end and b.start < a.end)

    def clashes(self, other: "Edit") -> bool:
        a, b = self.span, other.span
        if a == b:
            return a.start < a.end and not (self.wraps or other.wraps)
        return a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end


class Piece(NamedTuple):
    data: bytes
    origin: int  # where it stood, or the edit that wrote it did
    is_new: bool


class Composed:
    """A file's text after some edits, and the way back."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.text = b"".join(piece.data for piece in pieces).decode()
        self._pieces = pieces
        self._starts = list(accumulate((len(piece.data) for piece in pieces[:-1]), initial=0))

    def is_new(self, offset: int) -> bool:
        return self._pieces[bisect.bisect_right(self._starts, offset) - 1].is_new

    def offset_before(self, offset: int) -> int:
        number = bisect.bisect_right(self._starts, offset) - 1
        piece = self._pieces[number]
        return piece.origin if piece.is_new else piece.origin + offset - self._starts[number]


class Composition:
    """One file's edits. Those on the same span nest in the order given, around any that replaces it."""

    def __init__(self, source: Source, edits: Iterable[Edit]) -> None:
        self._data = source.data
        numbered = enumerate(dict.fromkeys(edits))
        self._edits = [edit for _, edit in sorted(numbered, key=lambda pair: _outermost_first(*pair))]
        self._starts = [edit.span.start for edit in self._edits]
        self.made: set[Edit] = set()  # the others lay in text that a wider edit dropped

    def text(self, span: Span | None = None) -> str:
        return b"".join(piece.data for piece in self._render(span, frozenset(), whole=True)).decode()

    def whole(self) -> Composed:
        return Composed(list(self._render(None, frozenset(), whole=True)))

    def _render(self, span: Span | None, open_edits: frozenset[Edit], whole: bool = False) -> Iterator[Piece]:
        span = span or Span(0, len(self._data))
        at = span.start
        first, last = bisect.bisect_left(self._starts, span.start), bisect.bisect_right(self._starts, span.end)
        for edit in self._edits[first:last]:
            start, end = edit.span.start, edit.span.end
            on_the_edge = start == end and start in (span.start, span.end) and not whole
            if start < at or end > span.end or on_the_edge or edit in open_edits:
                continue
            self.made.add(edit)
            yield Piece(self._data[at:start], at, is_new=False)
            for part in edit.parts:
                if isinstance(part, str):
                    yield Piece(part.encode(), start, is_new=True)
                else:
                    yield from self._render(part, open_edits | {edit})
            at = end
        yield Piece(self._data[at : span.end], at, is_new=False)


def _outermost_first(number: int, edit: Edit) -> tuple[int, bool, int, int]:
    span = edit.span
    inserts = span.start == span.end
    return span.start, not inserts, -span.end, number if inserts else -number - 1 if edit.wraps else 0
