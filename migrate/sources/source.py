"""One parsed Python file, and the way back from its text to the bytes it came from."""

from __future__ import annotations

import ast
import bisect
import io
import re
import stat
import tokenize
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from . import notebook
from .origin import Dialect, Origin
from .python2.conversion import converted, has_print_statement
from .scopes import Scopes
from .syntax import CHILD_FIELDS, NAME_FIELDS, parse

LARGEST_FILE = 2 * 2**20
LARGEST_NOTEBOOK = 200 * 2**20  # with its outputs
DEEPEST_NESTING = 1000
GOES_ON = re.compile(r"'{3}|\"{3}|\\[\r\n]")  # else a string over several lines is several strings

Node = TypeVar("Node", bound=ast.AST)


class Unreadable(Exception):
    """A file cannot be migrated. The other files still are."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


class InvalidSyntax(Unreadable):
    """It was read, and is neither Python 3 nor Python 2."""


@dataclass(frozen=True, slots=True)
class Span:
    """A range of a file's UTF-8 text, the unit in which `ast` counts columns."""

    start: int
    end: int


def _require_size(path: Path, size: int) -> None:
    limit = LARGEST_NOTEBOOK if path.suffix == notebook.SUFFIX else LARGEST_FILE
    if size > limit:
        raise Unreadable(f"larger than the limit of {limit >> 20} MiB")


class Source:
    """`text` is Python 3. `origin` leads back to the file, which may be Python 2 or a notebook."""

    def __init__(self, path: Path, text: str, encoding: str = "utf-8", origin: Origin | None = None) -> None:
        self.path, self.text, self.encoding = path, text, encoding
        self.origin = origin or Origin(text, text, encoding)
        self.dialect = Dialect.PYTHON_3  # until the project around it says otherwise
        self.data = text.encode()
        try:
            self.tree = parse(text, str(path))
        except SyntaxError as error:
            if "too many" in error.msg:  # brackets or levels of indentation
                raise Unreadable(f"past a limit of Python's parser: {error.msg}", error.lineno or 1) from None
            raise InvalidSyntax(f"not valid Python 3: {error.msg}", error.lineno or 1) from None
        except ValueError as error:
            raise Unreadable(f"not valid Python 3: {error}") from None
        except RecursionError:
            raise Unreadable(f"nested more than {DEEPEST_NESTING} levels deep") from None
        self.parents: dict[ast.AST, ast.AST] = {}
        self.nodes: list[ast.AST] = []  # parents before their children
        self._by_type: dict[type, list[Any]] = defaultdict(list)
        self._by_name: dict[type, dict[str, list[Any]]] = {}
        self._index()

    @classmethod
    def read(cls, path: Path) -> Source:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable("not a regular file")
            _require_size(path, status.st_size)
            raw = path.read_bytes()
        except OSError as error:
            raise Unreadable(error.strerror or str(error)) from None
        return cls.of(path, raw)

    @classmethod
    def of(cls, path: Path, raw: bytes) -> Source:
        _require_size(path, len(raw))
        if path.suffix == notebook.SUFFIX:
            return cls._of_notebook(path, raw)
        try:
            if b"\0" in raw:
                raise Unreadable("holds NUL bytes, as UTF-16 does; Python cannot read that either")
            encoding, _ = tokenize.detect_encoding(iter(raw.splitlines(keepends=True)).__next__)
            text = raw.decode(encoding)
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise Unreadable(f"cannot be decoded ({error}); save it as UTF-8 or declare its encoding") from None
        if text.encode(encoding) != raw:
            raise Unreadable(f"its bytes would not survive being written back as {encoding}")
        try:
            source = cls(path, text, encoding)
            if not has_print_statement(text, source.tree) or (new := converted(text)) is None:
                return source
        except InvalidSyntax:
            if (new := converted(text)) is None:
                raise
        return cls(path, new, encoding, Origin(text, new, encoding))

    @classmethod
    def _of_notebook(cls, path: Path, raw: bytes) -> Source:
        from .notebook.document import NotANotebook, Notebook

        try:
            document = Notebook(raw)
        except NotANotebook as error:
            raise InvalidSyntax(f"not a valid notebook: {error}") from None
        return cls(path, document.text, document.encoding, document)

    def with_text(self, text: str) -> Source:
        edited = Source(self.path, text, self.encoding, self.origin)
        edited.dialect = self.dialect
        return edited

    def has_future(self, feature: str) -> bool:
        futures = (node for node in self.all(ast.ImportFrom) if node.module == "__future__")
        return any(alias.name == feature for node in futures for alias in node.names)

    @property
    def divides_as_python_2(self) -> bool:
        return self.dialect is Dialect.PYTHON_2 and not self.has_future("division")

    def _index(self) -> None:
        parents, by_type = self.parents, self._by_type
        level: list[ast.AST] = [self.tree]
        for _ in range(DEEPEST_NESTING):
            self.nodes += level
            below = []
            for node in level:
                by_type[kind := type(node)].append(node)
                for name in CHILD_FIELDS[kind]:
                    field = getattr(node, name)
                    if type(field) is list:
                        for child in field:
                            if isinstance(child, ast.AST):
                                parents[child] = node
                                below.append(child)
                    elif isinstance(field, ast.AST):
                        parents[field] = node
                        below.append(field)
            if not below:
                return
            level = below
        raise Unreadable(f"nested more than {DEEPEST_NESTING} levels deep", getattr(level[0], "lineno", 1))

    def all(self, node_type: type[Node]) -> list[Node]:
        return self._by_type.get(node_type, [])

    def names(self, node_type: type[Node]) -> dict[str, list[Node]]:
        """Variables, attributes, parameters or keywords, by their name."""
        if node_type not in self._by_name:
            found, name_of = defaultdict(list), attrgetter(NAME_FIELDS[node_type])
            for node in self.all(node_type):
                found[name_of(node)].append(node)
            self._by_name[node_type] = dict(found)
        return self._by_name[node_type]

    def named(self, node_type: type[Node], name: str) -> list[Node]:
        return self.names(node_type).get(name, [])

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self)

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset of each line, then that of the end."""
        starts = [0]
        for line in self.data.splitlines(keepends=True):
            starts.append(starts[-1] + len(line))
        return starts

    @cached_property
    def tokens(self) -> list[tokenize.TokenInfo]:
        return list(tokenize.generate_tokens(io.StringIO(self.text, newline=None).readline))

    @cached_property
    def comments(self) -> dict[int, str]:
        if "#" not in self.text:
            return {}
        return {token.start[0]: token.string for token in self.tokens if token.type == tokenize.COMMENT}

    @cached_property
    def string_lines(self) -> set[int]:
        """Lines that begin inside a string, where white space is a part of its value."""
        strings: list[ast.expr] = [*self.all(ast.Constant), *self.all(ast.JoinedStr)]
        long = (node for node in strings if node.lineno != node.end_lineno)
        unbroken = (node for node in long if GOES_ON.search(self.read_span(self.span(node))))
        return {line for node in unbroken for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)}

    def span(self, node: Any) -> Span:
        starts = self.line_starts
        return Span(starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset)

    def read_span(self, span: Span) -> str:
        return self.data[span.start : span.end].decode()

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, both from 1, the column in characters."""
        line = max(1, min(bisect.bisect_right(self.line_starts, offset), len(self.line_starts) - 1))
        return line, len(self.data[self.line_starts[line - 1] : offset].decode(errors="ignore")) + 1

    def line(self, number: int) -> str:
        starts = self.line_starts
        return self.data[starts[number - 1] : starts[min(number, len(starts) - 1)]].decode().rstrip("\r\n")
