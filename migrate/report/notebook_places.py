"""Find a place in a notebook's cell in the text of the notebook's file."""

import functools
import json
import re
from collections.abc import Iterator

from migrate.sources.notebook.json_text import children, member

# One character of a JSON string, as it is written.
CHARACTER = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\?.", re.IGNORECASE)


def place_in_json(raw: bytes, cell: int, line: int, column: int) -> tuple[int, int, int]:
    """The line and column in the file, and the column where the cell's line ends."""
    written, cells, key = _read(raw)
    start, stop = member(written, cells[cell - 1], key)
    lines = list(_lines(written, start, stop))
    characters = lines[min(line, len(lines)) - 1] or [(start, start)]
    at = characters[min(column, len(characters)) - 1][0]
    line_start = written.rfind("\n", 0, at) + 1
    end = max(end for _, end in characters if "\n" not in written[at:end])
    return written.count("\n", 0, at) + 1, at - line_start + 1, end - line_start + 1


@functools.lru_cache(maxsize=1)
def _read(raw: bytes) -> tuple[str, list[int], str]:
    """The text, where each cell starts in it, and the key of a cell's code."""
    written = raw.decode(json.detect_encoding(raw))
    holders, key = [written.index("{")], "source"
    if "worksheets" in json.loads(written):  # format 3
        holders, key = [start for start, _ in children(written, member(written, holders[0], "worksheets")[0])], "input"
    lists = (member(written, holder, "cells")[0] for holder in holders)
    return written, [start for cells in lists for start, _ in children(written, cells)], key


def _lines(written: str, start: int, stop: int) -> Iterator[list[tuple[int, int]]]:
    """The span of each character of each line, of the string or list of strings at `start`."""
    strings = children(written, start) if written[start] == "[" else [(start, stop)]
    line: list[tuple[int, int]] = []
    for opening, closing in strings:
        for character in CHARACTER.finditer(written, opening + 1, closing - 1):
            if character[0].lower() in (r"\n", r"\u000a"):
                yield line or [character.span()]
                line = []
            else:
                line.append(character.span())
    yield line
