"""What the last edits must know of the project beyond the files that are rewritten."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass
class Surroundings:
    unselected: Collection[Path] = ()  # Python files that stay as they are
    may_write: Callable[[Path], bool] = lambda _: False  # a module of helpers

    def may_take(self, name: str, module: str) -> bool:
        """Whether an unselected file may get a name through one of the project's modules."""
        imports = re.compile(rb"^[ \t]*(from|import)\b.*\b%s\b" % re.escape(module.encode()), re.MULTILINE)
        return any(name.encode() in text and imports.search(text) for text in self._texts)

    @cached_property
    def _texts(self) -> list[bytes]:
        texts = []
        for path in self.unselected:
            with suppress(OSError):
                texts.append(path.read_bytes())
        return texts
