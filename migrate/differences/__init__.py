"""The registry of differences between the libraries of 2018 and today's.

It imports nothing else of ours, and itself relatively, since the legacy runtime loads it under another name.
"""

import importlib
import pkgutil
from functools import cache
from typing import TypeVar

from . import libraries as _package
from .entry import (
    Behaviour,
    ChangedDefault,
    Entry,
    Inlined,
    Library,
    Removed,
    Renamed,
    RenamedKeyword,
    Replaced,
    ReportedBehaviour,
)
from .helper_text import helper_text

__all__ = [
    "Behaviour", "ChangedDefault", "Entry", "Inlined", "Library", "Removed", "Renamed", "RenamedKeyword", "Replaced",
    "ReportedBehaviour", "all_libraries", "entries", "helper_text",
]  # fmt: skip

Kind = TypeVar("Kind", bound=Entry)


@cache
def all_libraries() -> list[Library]:
    """The `LIBRARY` of each module under `libraries/`."""
    names = sorted(module.name for module in pkgutil.iter_modules(_package.__path__))
    return [importlib.import_module(f"{_package.__name__}.{name}").LIBRARY for name in names]


def entries(kind: type[Kind], rule: str | None = None) -> list[Kind]:
    every = (entry for library in all_libraries() for entry in library.entries)
    return [entry for entry in every if isinstance(entry, kind) and rule in (None, entry.rule)]
