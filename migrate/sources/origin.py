"""How the Python 3 text that is analysed relates to the file that it came from."""

import difflib
import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from .python2.conversion import parses


class Dialect(Enum):
    PYTHON_3 = auto()
    EITHER = auto()  # it has signs of Python 2 and may have run on both
    PYTHON_2 = auto()


@dataclass(frozen=True)
class Place:
    """In a notebook, `line` counts within the cell, and `cell` counts cells of every type from 1."""

    line: int
    column: int
    text: str
    cell: int | None = None


def split_lines(text: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", text)


class Origin:
    """A Python file. `text` differs from what was `written` where that had Python 2's syntax."""

    unparsed: tuple[tuple[Place, str], ...] = ()  # parts that were left out, and why
    other_programs: tuple[Place, ...] = ()  # cells that hold code which is no part of this module

    def __init__(self, written: str, text: str, encoding: str) -> None:
        self.written, self.text, self.encoding = written, text, encoding

    @property
    def raw(self) -> bytes:
        return self.written.encode(self.encoding)

    @cached_property
    def needs_python_2(self) -> bool:
        """Whether it cannot have run on Python 3 as it was written."""
        return self.written != self.text and not parses(self.written)

    def encode(self, text: str) -> bytes:
        """The file's bytes, with `text` as its code."""
        return text.encode(self.encoding)

    def cell_starts(self, text: str) -> list[int]:
        """The lines of `text` that no block may reach across."""
        return []

    def is_frozen(self, line: str) -> bool:
        """Whether a line is there only to be read, and cannot be edited."""
        return False

    @cached_property
    def converted_lines(self) -> list[int]:
        """The lines of `text` that had Python 2's syntax. Of those whose indentation alone changed, the first."""
        if self.written == self.text:
            return []
        changed = [number for number, (_, old, new) in enumerate(self._lines, 1) if old != new]
        reworded = [n for n in changed if self._lines[n - 1][1].strip() != self._lines[n - 1][2].strip()]
        return sorted([*reworded, *sorted(set(changed) - set(reworded))[:1]])

    def place(self, line: int, column: int) -> Place:
        if self.written is self.text:
            return Place(line, column, self._written_lines[min(line, len(self._written_lines)) - 1])
        number, old, new = self._lines[min(line, len(self._lines)) - 1]
        if old != new:
            blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
            column = next((min(a + column - b, end + 1) for _, a, end, b, stop in blocks if column <= stop), 1)
        return Place(number, column, old)

    @cached_property
    def _written_lines(self) -> list[str]:
        return split_lines(self.written)

    @cached_property
    def _lines(self) -> list[tuple[int, str, str]]:
        """For each line of `text`: the number of the line that it came from, that line, and itself."""
        old, new = self._written_lines, split_lines(self.text)
        rows: range | list[int] = range(len(old))
        if len(old) != len(new):
            before, after = ([line.strip() for line in side] for side in (old, new))
            blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
            rows = [max(0, min(a + step, end - 1)) for _, a, end, b, stop in blocks for step in range(stop - b)]
        return [(row + 1, old[row], line) for row, line in zip(rows, new, strict=True)]
