"""A notebook's code cells as one module, so that facts flow from cell to cell."""

import bisect
import json
import re
from functools import cached_property
from typing import Any

from ..origin import Origin, Place, split_lines
from . import json_text, magics
from .cell import Cell, is_python, magic_of_program

BOUNDARY = "# <notebook cell>"
CELL_TYPES = ("code", "markdown", "raw", "heading", "html", "plaintext")  # the last three before format 4


class NotANotebook(Exception):
    pass


class Notebook(Origin):
    def __init__(self, raw: bytes) -> None:
        try:
            encoding = json.detect_encoding(raw)
            written = raw.decode(encoding)
            if written.encode(encoding) != raw:
                raise ValueError(f"its bytes would not survive being written back as {encoding}")
            document = json.loads(written)
            language, version = _kernel(document.get("metadata") or {})
            is_python_kernel = "python" in language
            if not is_python_kernel and re.search(r"\b(?:import|from) torch\b", written):
                raise ValueError(f"it imports torch, but its metadata give the language as {language!r}")
            found = _code_cells(written, document) if is_python_kernel else []
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise NotANotebook(str(error) if isinstance(error, ValueError) else "it has no list of cells") from None
        self._had_python_2_kernel = version.startswith("2")
        self.cells: dict[Cell, tuple[int, int]] = {}  # with the span of its source in the JSON
        for number, source, span in found:
            try:
                if is_python(source):
                    self.cells[Cell(number, source)] = span
                elif magic := magic_of_program(source):
                    self.other_programs += (Place(1, 1, magic, number),)
            except (SyntaxError, ValueError, RecursionError) as error:
                place = Place(getattr(error, "lineno", None) or 1, 1, "", number)
                self.unparsed += ((place, getattr(error, "msg", "it is nested too deeply")),)
        super().__init__(written, "".join(f"{BOUNDARY}\n{cell.code}\n" for cell in self.cells), encoding)

    def encode(self, text: str) -> bytes:
        """Raises SyntaxError if `text` does not fall into cells again."""
        codes = re.split(f"(?m)^{BOUNDARY}\n", text)[1:]
        if len(codes) != len(self.cells):
            raise SyntaxError("an edit reaches across cells")
        written = self.written
        ascii_only = written.isascii() and bool(re.search(r"(?<!\\)\\u(?!00[0-7])", written))
        pieces, done = [], 0
        for (cell, (start, end)), code in zip(self.cells.items(), codes, strict=True):
            if (source := cell.with_code(code)) != cell.source:
                pieces += [written[done:start], json_text.with_source(written[start:end], source, ascii_only)]
                done = end
        return "".join([*pieces, written[done:]]).encode(self.encoding)

    @cached_property
    def needs_python_2(self) -> bool:
        return self._had_python_2_kernel or any(cell.origin.needs_python_2 for cell in self.cells)

    def cell_starts(self, text: str) -> list[int]:
        return [number for number, line in enumerate(split_lines(text), 1) if line == BOUNDARY]

    def is_frozen(self, line: str) -> bool:
        return bool(magics.MARKED.match(line))

    @cached_property
    def converted_lines(self) -> list[int]:
        pairs = zip(self.cells, self._starts, strict=False)
        return [start + line for cell, start in pairs for line in cell.origin.converted_lines]

    def place(self, line: int, column: int) -> Place:
        index = max(0, bisect.bisect_right(self._starts, line) - 1)
        return list(self.cells)[index].place(max(1, line - self._starts[index]), column)

    @cached_property
    def _starts(self) -> list[int]:
        return self.cell_starts(self.text)


def _kernel(metadata: dict[str, Any]) -> tuple[str, str]:
    """The language, and its version at the last run."""
    info, spec = metadata.get("language_info") or {}, metadata.get("kernelspec") or {}
    language = info.get("name") or spec.get("language") or "python"
    return str(language).lower(), str(info.get("version") or str(spec.get("name")).removeprefix("python"))


def _code_cells(written: str, document: dict[str, Any]) -> list[tuple[int, str, tuple[int, int]]]:
    holders, key = [written.index("{")], "source"
    if "worksheets" in document:  # format 3
        sheets = json_text.member(written, holders[0], "worksheets")[0]
        holders, key = [start for start, _ in json_text.children(written, sheets)], "input"
    lists = (json_text.member(written, holder, "cells")[0] for holder in holders)
    cells = [cell for sheet in document.get("worksheets", [document]) for cell in sheet["cells"]]
    for number, cell in enumerate(cells, 1):
        if cell.get("cell_type") not in CELL_TYPES:
            raise ValueError(f"cell {number} has the unknown type {cell.get('cell_type')!r}")
    starts = [start for cell_list in lists for start, _ in json_text.children(written, cell_list)]
    return [
        (number, "".join(cell[key]), json_text.member(written, start, key))
        for number, (cell, start) in enumerate(zip(cells, starts, strict=True), 1)
        if cell.get("cell_type") == "code" and cell.get(key)
    ]
