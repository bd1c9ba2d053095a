"""What cannot be reproduced. It still imports, and stops the program when used."""

import functools
import importlib.abc
import importlib.machinery
import sys
from types import ModuleType
from typing import Any, NoReturn

from torch import Tensor

from ...differences import Removed, entries
from .. import project
from ..runtime.era import TRACING
from ..runtime.importing import when_imported
from ..runtime.operations import removed
from ..runtime.switches import Function, provide, replaces
from ..tracing.recorder import relied
from ..unsupported import stop

_REMOVED = {entry.name: entry for entry in entries(Removed) if entry.name.startswith("torch.")}
# `torch._six` is left out, since most of what it held has an entry.
_GONE = ("torch.utils.ffi", *_REMOVED.keys() - {"torch._six"})


class Gone(ModuleType):
    """A removed module, or anything in one."""

    def __getattr__(self, name: str) -> "Gone":
        if name.startswith("__"):
            raise AttributeError(name)
        return Gone(f"{self.__name__}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        stop(self.__name__)

    def __instancecheck__(self, instance: Any) -> NoReturn:
        stop(self.__name__)

    def __mro_entries__(self, bases: Any) -> NoReturn:
        stop(self.__name__)


class _GoneFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        is_gone = any(name == gone or name.startswith(f"{gone}.") for gone in _GONE)
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_gone else None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> ModuleType:
        return Gone(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is nothing to run: every name in the module is made on demand."""


@replaces(importlib, "import_module", when=TRACING)
def import_by_name(modern: Function, name: str, package: str | None = None) -> Any:
    """The source shows an import statement, but not this."""
    if any(f"{name}.".startswith(f"{gone}.") for gone in (*_GONE, "torch._six", "torch.tensor")):
        relied("removed-api", f"the module {name} is gone")
    return modern(name, package)


@removed("reinforce")
def reinforce(x: Tensor, reward: Any) -> NoReturn:
    stop("Variable.reinforce")


def _leave_importable(dotted: str, module: ModuleType) -> None:
    name = dotted.rpartition(".")[2]
    if name not in vars(module) and project.settings.release.era in _REMOVED[dotted].eras:
        provide(module, name, Gone(dotted))


sys.meta_path.append(_GoneFinder())
for _name in _REMOVED.keys() & _GONE:
    when_imported(_name.rpartition(".")[0], functools.partial(_leave_importable, _name))
