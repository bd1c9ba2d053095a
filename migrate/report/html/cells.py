"""A file's bytes as the lines that its author sees. A file that is no notebook is one cell without a number."""

import codecs
import json
import tokenize
from typing import NamedTuple

from migrate.sources import notebook
from migrate.sources.origin import split_lines


class Cell(NamedTuple):
    number: int | None
    lines: list[str]


def cells_of(name: str, raw: bytes) -> list[Cell]:
    return _code_cells(raw) if name.endswith(notebook.SUFFIX) else [Cell(None, _lines(_decoded(raw)))]


def _code_cells(raw: bytes) -> list[Cell]:
    """Also those that are not valid Python, since a finding may point at them."""
    try:
        document = json.loads(raw)
        cells = [cell for sheet in document.get("worksheets", [document]) for cell in sheet["cells"]]
        return [
            Cell(number, _lines("".join(cell.get("source") or cell.get("input") or "")))
            for number, cell in enumerate(cells, 1)
            if cell.get("cell_type") == "code"
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _decoded(raw: bytes) -> str:
    """A byte that fits no declared encoding is kept, and shown by its number."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as `pip freeze >` writes in PowerShell
        return raw.decode("utf-16", "replace")
    try:
        return raw.decode(tokenize.detect_encoding(iter(raw.splitlines(keepends=True)).__next__)[0])
    except (SyntaxError, UnicodeError, LookupError):
        return raw.decode("utf-8-sig", "surrogateescape")


def _lines(text: str) -> list[str]:
    lines = split_lines(text)
    return lines if lines[-1] else lines[:-1]
