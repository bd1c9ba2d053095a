"""Find the libraries' entries."""

import importlib
import pkgutil
from functools import cache
from typing import TypeVar

from . import libraries
from .entry import Entry, Library

Kind = TypeVar("Kind", bound=Entry)


@cache
def libraries_by_module() -> dict[str, Library]:
    """The `LIBRARY` of each module under `libraries/`."""
    names = sorted(module.name for module in pkgutil.iter_modules(libraries.__path__))
    return {name: importlib.import_module(f"{libraries.__name__}.{name}").LIBRARY for name in names}


def entries(kind: type[Kind], rule: str | None = None) -> list[Kind]:
    every = (entry for library in libraries_by_module().values() for entry in library.entries)
    return [entry for entry in every if isinstance(entry, kind) and rule in (None, entry.rule)]
