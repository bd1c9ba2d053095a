"""One parsed C++ or CUDA file."""

from __future__ import annotations

import bisect
from collections import defaultdict
from pathlib import Path
from typing import Any

from migrate.native.nodes import NAMES, Node
from migrate.native.parsing import parse
from migrate.sources.origin import Origin
from migrate.sources.source import Source, Span


class NativeSource(Source):
    """It shares lines, positions and edits with a Python source, and nothing that comes from `ast`."""

    def __init__(self, path: Path, text: str, encoding: str = "utf-8") -> None:
        self.path, self.text, self.encoding = path, text, encoding
        self.origin = Origin(text, text, encoding)
        self.data = text.encode()
        self.syntax = parse(self.data)
        self._of_type: dict[str, list[Node]] = defaultdict(list)
        self.mentions: dict[str, list[Node]] = {}  # every name outside comments and strings
        self.words: list[Node] = []  # the tokens, without comments
        for node in self.syntax.root.walk():
            self._of_type[node.type].append(node)
            if node.type in NAMES:
                self.mentions.setdefault(node.text, []).append(node)
            if not node.children and node.type not in ("comment", "macro_body"):
                self.words.append(node)
        self.words.sort(key=lambda node: node.start)

    @classmethod
    def decode(cls, path: Path, raw: bytes) -> NativeSource:
        try:
            return cls(path, raw.decode())
        except UnicodeDecodeError:  # C++ declares no encoding, and Latin-1 gives any bytes back as they were
            return cls(path, raw.decode("latin-1"), "latin-1")

    def of_type(self, *types: str) -> list[Node]:
        return [node for kind in types for node in self._of_type.get(kind, ())]

    def span(self, node: Any) -> Span:
        return Span(node.start, node.end)

    def word_index(self, offset: int) -> int:
        """The index in `words` of the first that starts at or after `offset`."""
        return bisect.bisect_left(self.words, offset, key=lambda node: node.start)

    def word_after(self, node: Node) -> Node | None:
        index = self.word_index(node.end)
        return self.words[index] if index < len(self.words) else None

    def is_before_else(self, node: Node) -> bool:
        """Whether its statement is followed by `else`, where a macro that expands to an `if` does not compile."""
        statement = node.enclosing("expression_statement")
        following = self.word_after(statement) if statement else None
        return following is not None and following.type == "else"
