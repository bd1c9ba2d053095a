"""What Python 2 did, as functions and objects that a changed syntax tree calls by name."""

import builtins
import functools
import importlib
import importlib.util
import math
import numbers
import operator
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any

from ...sources.python2 import vocabulary
from .. import project
from ..tracing.recorder import relied

VIEWS = ("keys", "values", "items")
DICT_METHODS = frozenset({*vocabulary.DICT_METHODS, *VIEWS, "has_key", "next"})
cmp_to_key = functools.cmp_to_key

project.owners[__file__] = None  # a tensor that is divided here is divided by the project


class Importing:
    def __init__(self, *siblings: str) -> None:
        self._siblings = siblings

    def __enter__(self) -> None:
        self._modern, self._frame = builtins.__import__, sys._getframe(1)
        builtins.__import__ = self._import  # type: ignore[assignment]

    def __exit__(self, *error: object) -> None:
        builtins.__import__ = self._modern

    def _import(self, name: str, scope: Any = None, local: Any = None, names: Any = (), level: int = 0) -> Any:
        if sys._getframe(1) is not self._frame:
            return self._modern(name, scope, local, names, level)
        if name.partition(".")[0] in self._siblings:
            return self._modern(name, scope, local, names, 1 if scope.get("__package__") else 0)
        if name in vocabulary.MODULES and not importlib.util.find_spec(name):
            name = vocabulary.MODULES[name]
            module = importlib.import_module(name)
        else:
            module = self._modern(name, scope, local, names, level)
        if any(f"{name}.{member}" in vocabulary.MEMBERS for member in names or ()):
            return types.SimpleNamespace(**{member: getattr(owner(module, member, True), member) for member in names})
        return module


def _is_integer(value: Any) -> bool:
    kind = getattr(getattr(value, "dtype", None), "kind", None) if type(value).__module__ == "numpy" else None
    return isinstance(value, numbers.Integral) or kind in ("i", "u", "b")


def divide(left: Any, right: Any, in_place: bool = False) -> Any:
    name = "floordiv" if _is_integer(left) and _is_integer(right) else "truediv"
    if name == "floordiv":
        relied("python2-division", "/ on integers rounded down in Python 2; write //")
    return getattr(operator, "i" * in_place + name)(left, right)


class _Dividend:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __itruediv__(self, divisor: Any) -> Any:
        return divide(self.value, divisor, in_place=True)


class Dividing:
    """Stands for `x` in `x.name /= y` and `x[index] /= y`."""

    __target: Any

    def __init__(self, target: Any) -> None:
        object.__setattr__(self, "_Dividing__target", target)

    def __getattr__(self, name: str) -> _Dividend:
        return _Dividend(getattr(self.__target, name))

    def __getitem__(self, index: Any) -> _Dividend:
        return _Dividend(self.__target[index])

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__target, name, value)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.__target[index] = value


def _round(number: Any, digits: int | None = None) -> float:
    if digits is not None:
        return round(float(number), digits)
    fraction, whole = math.modf(number)
    return whole + math.copysign(abs(fraction) >= 0.5, fraction)


def _filter(test: Any, items: Any) -> Any:
    kept = list(filter(test, items))
    return "".join(kept) if isinstance(items, str) else tuple(kept) if isinstance(items, tuple) else kept


def _execfile(path: str, scope: Any = None, local: Any = None) -> None:
    from .. import loading  # which imports this module

    caller = sys._getframe(1)
    exec(loading.load(path), *((caller.f_globals, caller.f_locals) if scope is None else (scope, local)))


_OLD_BUILTINS: dict[str, Any] = {
    "range": lambda *bounds: list(range(*bounds)),
    "map": lambda function, *columns: list(map(function, *columns)),
    "zip": lambda *columns: list(zip(*columns, strict=False)),
    "filter": _filter,
    "round": _round,
    "cmp": lambda a, b: int(a > b) - int(a < b),
    "file": open,
    "execfile": _execfile,
}


def _resolve(dotted: str) -> Any:
    module, _, name = dotted.rpartition(".")
    return getattr(importlib.import_module(module or "builtins"), name)


def builtin(name: str, as_written: Callable[[], Any]) -> Any:
    """Python 2's builtin, unless an `import *` brought another thing of that name."""
    try:
        if (found := as_written()) is not getattr(builtins, name, None):
            return found
    except NameError:
        pass
    return _OLD_BUILTINS.get(name) or _resolve(vocabulary.BUILTINS[name])


def owner(value: Any, name: str, is_certain: bool) -> Any:
    """`value`, or something whose attribute `name` is what Python 2 had there."""
    old = _module_member(value, name, is_certain) if isinstance(value, types.ModuleType) else _method(value, name)
    return value if old is None else types.SimpleNamespace(**{name: old})


def _module_member(module: types.ModuleType, name: str, is_certain: bool) -> Any:
    if moved := vocabulary.MEMBERS.get(f"{module.__name__}.{name}"):
        return _resolve(moved)
    if module is math and is_certain:
        return lambda number: float(getattr(math, name)(number))
    if name in ("load", "loads") and module.__name__ in (pickle.__name__, "torch"):
        return lambda *args, **kwargs: getattr(module, name)(*args, **{"encoding": "latin1"} | kwargs)
    return None


def _method(value: Any, name: str) -> Any:
    if name in VIEWS:
        is_view = isinstance(value, dict) and isinstance(getattr(type(value), name), types.MethodDescriptorType)
        return (lambda: list(getattr(value, name)())) if is_view else None
    if name not in DICT_METHODS or hasattr(value, name):
        return None
    today = {"has_key": "__contains__", "next": "__next__", **vocabulary.DICT_METHODS}[name]
    method = getattr(value, today, None)
    return (lambda: iter(method())) if method and name.startswith("iter") else method


def with_special_methods(cls: type) -> type:
    for old, new in vocabulary.SPECIAL_METHODS.items():
        if old in vars(cls) and new not in vars(cls) and (old != "next" or hasattr(cls, "__iter__")):
            setattr(cls, new, vars(cls)[old])
    return cls
