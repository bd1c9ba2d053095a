"""One file side by side: the lines that changed or have a remark, and a few around them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from migrate.report.html.cells import Cell, cells_of
from migrate.report.html.matching import Piece, changed_words
from migrate.report.html.remarks import Kind, Remark, Spot, tally
from migrate.sources.pairing import paired

CONTEXT = 2  # lines
DEEPEST = 5  # the style sheet has a rule for each depth


@dataclass(frozen=True)
class Line:
    cell: int | None
    number: int
    text: str

    @property
    def depth(self) -> int:
        """Levels of indentation, so that a wrapped line can go on further in."""
        text = self.text.expandtabs(4)
        return min((len(text) - len(text.lstrip())) // 4, DEEPEST)


@dataclass
class Row:
    before: Line | None
    after: Line | None
    remarks: list[Remark] = field(default_factory=list)

    @property
    def is_changed(self) -> bool:
        return not (self.before and self.after and self.before.text == self.after.text)

    @property
    def is_notable(self) -> bool:
        return self.is_changed or bool(self.remarks)

    @cached_property
    def pieces(self) -> tuple[list[Piece], list[Piece]]:
        if self.before and self.after and self.is_changed:
            return changed_words(self.before.text, self.after.text)
        return [Piece(self.before.text if self.before else "")], [Piece(self.after.text if self.after else "")]


class Listing:
    def __init__(self, path: str, before: bytes, after: bytes, remarks: Sequence[Remark]) -> None:
        self.path, self.is_changed = path, before != after
        self.counts = sorted(tally(remarks, lambda remark: remark.kind).items(), key=lambda pair: _rank(pair[0]))
        self._cells = list(_rows_by_cell(cells_of(path, before), cells_of(path, after)))
        self._rows = {
            Spot(path, side, line.cell, line.number): row
            for rows in self._cells
            for row in rows
            for side, line in (("before", row.before), ("after", row.after))
            if line
        }
        self.unplaced: list[Remark] = []  # as in a file that could not be read
        for remark in sorted(remarks, key=lambda remark: _rank(remark.kind)):
            (row.remarks if (row := self.row_at(remark.spot)) else self.unplaced).append(remark)

    def row_at(self, spot: Spot) -> Row | None:
        return self._rows.get(spot)

    @cached_property
    def hunks(self) -> list[list[Row]]:
        return [hunk for rows in self._cells for hunk in _hunks(rows)]

    @property
    def urgency(self) -> int:
        """Lower is more pressing. Below a kept bug, no file goes before another."""
        return min([_rank(Kind.NOTE), *(_rank(kind) for kind, _ in self.counts)])


def _rank(kind: Kind) -> int:
    return list(Kind).index(kind)


def _rows_by_cell(before: list[Cell], after: list[Cell]) -> Iterator[list[Row]]:
    for one, other in paired(*(["\n".join(cell.lines) for cell in cells] for cells in (before, after))):
        old, new = _lines(before, one), _lines(after, other)
        pairs = paired([line.text for line in old], [line.text for line in new])
        yield [Row(None if a is None else old[a], None if b is None else new[b]) for a, b in pairs]


def _lines(cells: list[Cell], index: int | None) -> list[Line]:
    if index is None:
        return []
    return [Line(cells[index].number, number, text) for number, text in enumerate(cells[index].lines, 1)]


def _hunks(rows: list[Row]) -> Iterator[list[Row]]:
    notable = (at for at, row in enumerate(rows) if row.is_notable)
    shown = {near for at in notable for near in range(at - CONTEXT, at + CONTEXT + 1)}
    for is_shown, run in itertools.groupby(enumerate(rows), key=lambda pair: pair[0] in shown):
        if is_shown:
            hunk = [row for _, row in run]
            filled = [at for at, row in enumerate(hunk) if row.is_notable or (row.before and row.before.text.strip())]
            yield hunk[filled[0] : filled[-1] + 1]
