"""Tests of whether torch has a name get the old answer, although later names work where they are simply used."""

import inspect
from types import ModuleType
from typing import Any

from torch import Tensor, nn

from ...differences.old_names import came_later
from .. import project, rewriting
from ..runtime.era import TRACING, V03
from ..runtime.switches import MISSING, is_filled_in, shield
from ..runtime.tags import kind_of
from ..tracing.recorder import relied
from .types import StandIn, tested

_ERA = project.settings.release.era
_ONLY_OF_VARIABLES = ("grad", "grad_fn", "requires_grad", "volatile", "backward", "data")
# Compiled as project code, so that `hasattr(torch, "gesv")` sees what the project would.
_read_as_project = rewriting.old_builtins[id(eval)]("lambda *arguments: read(*arguments)", {"read": getattr})
_TODAYS = {"torch.Tensor": frozenset(dir(Tensor)), "torch.nn.Module": frozenset(dir(nn.Module))}


def _owner(value: Any, name: str) -> str | None:
    """The module or class of torch's that gives `value` this attribute today."""
    kind = type(value)
    if issubclass(kind, ModuleType):
        module = vars(value).get("__name__", "")
        return module if module.startswith("torch") and name in vars(value) and not is_filled_in(value, name) else None
    if issubclass(kind, StandIn):
        kind = Tensor
    elif issubclass(kind, type):
        kind = value
    for base, owner in ((Tensor, "torch.Tensor"), (nn.Module, "torch.nn.Module")):
        if issubclass(kind, base) and name in _TODAYS[owner]:
            found = inspect.getattr_static(kind, name)
            is_own = found is not inspect.getattr_static(base, name) or project.wrote(found)
            return None if is_own or (isinstance(value, base) and name in vars(value)) else owner
    return None


def _is_torch(value: Any) -> bool:
    if issubclass(type(value), ModuleType):
        return bool(vars(value).get("__name__", "").partition(".")[0] == "torch")
    return value is Tensor or issubclass(type(value), Tensor)


def _was_missing(value: Any, name: Any) -> bool:
    owner = _owner(value, name) if isinstance(name, str) else None
    if owner is None or not came_later(_ERA, owner, name):
        return False
    relied("version-test", f"{owner} had no {name}, so this test goes the other way today")
    if isinstance(value, ModuleType):
        shield(value, name)  # the project may now put a stand-in there, and torch needs its own
    return True


def _getattr(value: Any, name: str, default: Any) -> Any:
    found = MISSING if _was_missing(value, name) else _read_as_project(value, name, MISSING)
    if found is MISSING:
        return default
    if TRACING and _is_torch(value) and not hasattr(value, name):
        relied("version-test", f"{name} is gone, so this test goes the other way today")
    return found


def _hasattr(value: Any, name: str) -> bool:
    if V03 and isinstance(value, Tensor) and name in _ONLY_OF_VARIABLES:  # a common way to tell the two apart
        return tested(bool(kind_of(value)), True)
    return _getattr(value, name, MISSING) is not MISSING


class _Names(list[str]):
    """The result of `dir`. Only asking for one name is a test."""

    def __init__(self, value: Any) -> None:
        super().__init__(dir(Tensor if isinstance(value, StandIn) else value))
        self._value = value

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) and not _was_missing(self._value, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def _dir(value: Any) -> list[str]:
    return _Names(value) if _is_torch(value) or isinstance(value, StandIn) else dir(value)


def _probe_attribute(value: Any, name: str) -> Any:
    if _was_missing(value, name):
        raise AttributeError(f"PyTorch {_ERA} had no {name!r}", name=name)
    return value


def _probe_import(dotted: str) -> None:
    parts = dotted.split(".")
    for depth in range(1, len(parts)):
        if came_later(_ERA, owner := ".".join(parts[:depth]), parts[depth]):
            relied("version-test", f"{owner} had no {parts[depth]}, so this import can succeed today")
            raise ModuleNotFoundError(f"PyTorch {_ERA} had no {dotted}", name=dotted)


rewriting.old_builtins.update({id(hasattr): _hasattr, id(getattr): _getattr, id(dir): _dir})
rewriting.Probes.attribute, rewriting.Probes.module = _probe_attribute, _probe_import
