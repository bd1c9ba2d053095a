"""Optional libraries are slow to import, so each is made old only once the program imports it."""

import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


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
