"""One parsed Python file, and the way back from its text to the bytes it came from."""

from __future__ import annotations

import ast
import bisect
import io
import stat
import tokenize
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from migrate.sources.scopes import Scopes
from migrate.sources.syntax import parse

LARGEST_FILE = 2 * 2**20
DEEPEST_NESTING = 1000

Node = TypeVar("Node", bound=ast.AST)


class Unreadable(Exception):
    """A file cannot be migrated. The other files still are."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


class InvalidSyntax(Unreadable):
    """It was read, and is not Python 3."""


@dataclass(frozen=True, slots=True)
class Span:
    """A range of a file's UTF-8 text, the unit in which `ast` counts columns."""

    start: int
    end: int


class Source:
    def __init__(self, path: Path, text: str, encoding: str = "utf-8") -> None:
        self.path, self.text, self.encoding = path, text, encoding
        self.data = text.encode()
        try:
            self.tree = parse(text, str(path))
        except SyntaxError as error:
            if "too many" in error.msg:  # brackets or levels of indentation
                raise Unreadable(f"past a limit of Python's parser: {error.msg}", error.lineno or 1) from None
            raise InvalidSyntax(f"not valid Python 3: {error.msg}", error.lineno or 1) from None
        except ValueError as error:
            raise Unreadable(f"not valid Python 3: {error}") from None
        except (RecursionError, MemoryError):
            raise Unreadable(f"nested more than {DEEPEST_NESTING} levels deep") from None
        self.parents: dict[ast.AST, ast.AST] = {}
        self.nodes: list[ast.AST] = []  # parents before their children
        self._by_type: dict[type, list[Any]] = defaultdict(list)
        self._index()

    @classmethod
    def read(cls, path: Path) -> Source:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable("not a regular file")
            if status.st_size > LARGEST_FILE:
                raise Unreadable(f"larger than the limit of {LARGEST_FILE >> 20} MiB")
            raw = path.read_bytes()
            if b"\0" in raw:
                raise Unreadable("holds NUL bytes, as UTF-16 does; Python cannot read that either")
            encoding, _ = tokenize.detect_encoding(iter(raw.splitlines(keepends=True)).__next__)
            text = raw.decode(encoding)
        except OSError as error:
            raise Unreadable(error.strerror or str(error)) from None
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise Unreadable(f"cannot be decoded ({error}); save it as UTF-8 or declare its encoding") from None
        if text.encode(encoding) != raw:
            raise Unreadable(f"its bytes would not survive being written back as {encoding}")
        return cls(path, text, encoding)

    def _index(self) -> None:
        level: list[ast.AST] = [self.tree]
        for _ in range(DEEPEST_NESTING):
            self.nodes += level
            below = []
            for node in level:
                self._by_type[type(node)].append(node)
                for name in node._fields:
                    field = getattr(node, name, None)
                    for child in field if type(field) is list else (field,):
                        # Contexts and operators are shared between nodes and have no fields.
                        if isinstance(child, ast.AST) and name not in ("ctx", "op", "ops"):
                            self.parents[child] = node
                            below.append(child)
            if not below:
                return
            level = below
        raise Unreadable(f"nested more than {DEEPEST_NESTING} levels deep", getattr(level[0], "lineno", 1))

    def all(self, node_type: type[Node]) -> list[Node]:
        return self._by_type.get(node_type, [])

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
