"""One code cell as plain Python 3, and the way back."""

import re
import textwrap

from ..origin import Origin, Place, split_lines
from ..python2.conversion import converted, has_print_statement
from ..syntax import parse
from . import magics

_CELL_MAGIC = re.compile(r"\s*%%(\w+).*\n?")
_PROGRAM = re.compile(r"%%(?:(?:writefile|file) .*\.(?:py|c|cc|cpp|cu|cuh|h)['\"]?(?!\S)|(?:script +)?python)")


def is_python(source: str) -> bool:
    magic = _CELL_MAGIC.match(source)
    return bool(source.strip()) and (not magic or magic[1] in magics.PYTHON_CELL_MAGICS)


def magic_of_program(source: str) -> str | None:
    """The first line of a cell that is written to a source file or given to another Python, and so is a module apart."""
    first_line = source.lstrip().partition("\n")[0].rstrip()
    return first_line if _PROGRAM.match(first_line) else None


class Cell:
    """Raises SyntaxError, with a line of the cell, if it is valid in no Python."""

    def __init__(self, number: int, source: str) -> None:
        self.number, self.source = number, source
        self._newline = "\r\n" if source.count("\r\n") == source.count("\n") > 0 else "\n"
        source = source.replace(self._newline, "\n")
        magic = _CELL_MAGIC.match(source)
        self._header = magic[0] if magic else ""
        body = source[len(self._header) :]
        self._trailer = body[len(body.rstrip("\n")) :]
        body = body.rstrip("\n")
        # IPython accepts a cell that is indented as a whole.
        margins = re.findall(r"^[ \t]*(?=\S)", body, re.MULTILINE)
        self._margin = margins[0] if margins and all(margin.startswith(margins[0]) for margin in margins) else ""
        self._plain, self._hidden = magics.hide(re.sub(f"(?m)^{self._margin}", "", body))
        self.code = self._as_python_3(self._plain)
        self.origin = Origin(self._plain, self.code, "utf-8")

    def _as_python_3(self, code: str) -> str:
        try:
            tree = parse(code, "<cell>")
        except SyntaxError as error:
            if (new := converted(code)) is None:
                error.lineno = self._line_in_cell(code, error.lineno or 1)
                raise
            return new
        return (has_print_statement(code, tree) and converted(code)) or code

    def with_code(self, code: str) -> str:
        """The cell's source. Raises SyntaxError if `code` cannot stand as a cell."""
        if (code := code.rstrip("\n")) == self._plain:
            return self.source
        parse(code, "<cell>")
        body = textwrap.indent(magics.restore(code, self._hidden), self._margin)
        return (self._header + body + self._trailer).replace("\n", self._newline)

    def place(self, line: int, column: int) -> Place:
        inner = self.origin.place(line, column)
        line, lines = self._line_in_cell(self._plain, inner.line), split_lines(self.source)
        text = lines[min(line, len(lines)) - 1]
        return Place(
            line, 1 if magics.MARKED.match(inner.text) else inner.column + len(self._margin), text, self.number
        )

    def _line_in_cell(self, plain: str, line: int) -> int:
        above = "".join(f"{text}\n" for text in split_lines(plain)[: line - 1])
        return (self._header + magics.restore(above, self._hidden)).count("\n") + 1
