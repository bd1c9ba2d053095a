"""Optional libraries are slow to import, so each is made old only once the program imports it."""

import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..project import owners


class _Watcher(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, change: Callable[[Any], None]) -> None:
        self.name, self.change, self.busy = name, change, False

    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> Any:
        if name != self.name or self.busy:
            return None
        self.busy = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.busy = False
        if spec and spec.loader:
            modern = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                modern(module)
                self.change(module)

            spec.loader.exec_module = exec_module
        return spec


def when_imported(name: str, change: Callable[[Any], None]) -> None:
    if name in sys.modules:
        change(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, change))


def when_library_imported(name: str) -> Callable[[Callable[[Any], None]], None]:
    """As a decorator. A module of the project's own that has this name is left alone."""

    def register(change: Callable[[Any], None]) -> None:
        when_imported(name, lambda module: None if owners[getattr(module, "__file__", None) or ""] else change(module))

    return register
