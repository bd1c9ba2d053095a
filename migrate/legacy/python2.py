"""Python 2's behaviour for the files that had it: changes to their syntax trees, and the hooks that those call."""

import ast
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
from pathlib import Path
from typing import Any

from ..sources.origin import Dialect
from ..sources.python2 import dialects, neighbours, signs, sizes, vocabulary
from ..sources.source import Source
from . import project
from .rewriting import hook_call

HOOKS = "__torch_migrate_python2__"  # this module, as a builtin
_CHANGED_BUILTINS = ("range", "map", "filter", "zip")
_VIEWS = ("keys", "values", "items")
_DICT_METHODS = frozenset({*vocabulary.DICT_METHODS, *_VIEWS, "has_key", "next"})
_MOVED_MEMBERS = frozenset(name.partition(".")[2] for name in vocabulary.MEMBERS)
cmp_to_key = functools.cmp_to_key

project.owners[__file__] = None  # a tensor that is divided here is divided by the project


def is_known_python_3(path: Path) -> bool:
    return _project().get(path) is Dialect.PYTHON_3


def dialect_of(source: Source) -> Dialect:
    """Notebooks, and files that the survey of the project missed, are judged along with the files that it found."""
    if _project().get(source.path, Dialect.PYTHON_3) is Dialect.PYTHON_3:
        others = neighbours.read_if_hinted(project.settings.root, [source])
        dialects.classify([source, *others])
        _project().update({other.path: other.dialect for other in others})
        return source.dialect
    return _project()[source.path]


@functools.cache
def _project() -> dict[Path, Dialect]:
    paths, sources = neighbours.survey(project.settings.root)
    dialects.classify(sources)
    return dict.fromkeys(paths, Dialect.PYTHON_3) | {source.path: source.dialect for source in sources}


def plan(source: Source) -> Callable[[], None]:
    """Decide on the tree as it was written. The function returned changes it, after tracing has wrapped its nodes."""
    is_certain = source.dialect is Dialect.PYTHON_2
    arithmetic: list[ast.BinOp | ast.AugAssign] = [*source.all(ast.BinOp), *source.all(ast.AugAssign)]
    divisions = [
        node
        for node in arithmetic
        if isinstance(node.op, ast.Div)
        and not source.has_future("division")
        and (is_certain or sizes.becomes_size(source, node))
    ]
    wanted = {*vocabulary.BUILTINS, "cmp", "file", "execfile", *_CHANGED_BUILTINS, *["round"] * is_certain}
    names = [name for name in source.all(ast.Name) if name.id in wanted and signs.is_builtin(source, name)]
    if not is_certain:  # it may rely on laziness
        names = [name for name in names if name.id not in _CHANGED_BUILTINS or not _is_iterated(source, name)]
    comparisons = [keyword for keyword in source.all(ast.keyword) if _is_sort_order(source, keyword)]
    attributes = [
        node
        for node in source.all(ast.Attribute)
        if node.attr in _DICT_METHODS | _MOVED_MEMBERS | {"load", "loads", "floor", "ceil"}
    ]
    if not is_certain:
        attributes = [node for node in attributes if node.attr not in _VIEWS or _is_indexed(source, node)]
    imports = [*source.all(ast.Import), *source.all(ast.ImportFrom)]
    changed = {
        node
        for node in (*divisions, *names, *attributes, *imports, *comparisons)
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        and not (
            isinstance(node, ast.Name | ast.Attribute | ast.Import | ast.ImportFrom) and signs.is_guarded(source, node)
        )
    }

    def change() -> None:
        setattr(builtins, HOOKS, sys.modules[__name__])
        for parent in reversed(list(ast.walk(source.tree))):
            for field, value in ast.iter_fields(parent):
                if isinstance(value, list):
                    value[:] = [_changed(source, child) if child in changed else child for child in value]
                elif isinstance(value, ast.AST) and value in changed:
                    setattr(parent, field, _changed(source, value))
        for definition in source.all(ast.ClassDef):
            definition.decorator_list.append(hook_call(HOOKS, "with_special_methods", at=definition).func)

    return change


def _is_iterated(source: Source, function: ast.Name) -> bool:
    user = source.parents.get(source.parents[function])
    callee = getattr(getattr(user, "func", None), "id", "")
    return isinstance(user, ast.For | ast.comprehension) or callee in ("enumerate", "iter", "next")


def _is_indexed(source: Source, method: ast.Attribute) -> bool:
    return isinstance(source.parents.get(source.parents[method]), ast.Subscript)


def _is_sort_order(source: Source, keyword: ast.keyword) -> bool:
    callee = getattr(source.parents[keyword], "func", None)
    return keyword.arg == "cmp" and getattr(callee, "attr", getattr(callee, "id", "")) in ("sort", "sorted")


def _changed(source: Source, node: Any) -> Any:
    match node:
        case ast.BinOp():
            return hook_call(HOOKS, "divide", node.left, node.right, at=node)
        case ast.AugAssign(target=ast.Name(id=name)):
            value = hook_call(
                HOOKS, "divide", ast.copy_location(ast.Name(name, ast.Load()), node), node.value, 1, at=node
            )
            return ast.copy_location(ast.Assign([node.target], value), node)
        case ast.AugAssign(target=ast.Attribute() | ast.Subscript() as target):
            target.value = hook_call(HOOKS, "Dividing", target.value, at=target)
        case ast.keyword():
            node.arg, node.value = "key", hook_call(HOOKS, "cmp_to_key", node.value, at=node)
        case ast.Name():
            getter = ast.Lambda(ast.arguments([], [], None, [], [], None, []), node)
            return hook_call(HOOKS, "builtin", node.id, ast.copy_location(getter, node), at=node)
        case ast.Attribute():
            node.value = hook_call(HOOKS, "owner", node.value, node.attr, source.dialect is Dialect.PYTHON_2, at=node)
        case ast.Import() | ast.ImportFrom() if not getattr(node, "level", 0):
            return _import(source, node)
    return node


def _import(source: Source, node: ast.Import | ast.ImportFrom) -> ast.stmt:
    """The same statement, with Python 2's `__import__` in force for it."""
    modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
    tops = [module.partition(".")[0] for module in modules]
    beside = [] if source.has_future("absolute_import") else signs.siblings(source, tops)
    if source.dialect is Dialect.EITHER and not signs.takes_names_of_sibling(source, node):
        beside = []
    if not beside and all(top not in (*vocabulary.MODULES, "itertools", "urllib") for top in tops):
        return node
    context = ast.withitem(hook_call(HOOKS, "Importing", *beside, at=node))
    return ast.copy_location(ast.With([context], [node]), node)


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
    from . import loading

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
    if name in _VIEWS:
        is_view = isinstance(value, dict) and isinstance(getattr(type(value), name), types.MethodDescriptorType)
        return (lambda: list(getattr(value, name)())) if is_view else None
    if name not in _DICT_METHODS or hasattr(value, name):
        return None
    today = {"has_key": "__contains__", "next": "__next__", **vocabulary.DICT_METHODS}[name]
    method = getattr(value, today, None)
    return (lambda: iter(method())) if method and name.startswith("iter") else method


def with_special_methods(cls: type) -> type:
    for old, new in vocabulary.SPECIAL_METHODS.items():
        if old in vars(cls) and new not in vars(cls) and (old != "next" or hasattr(cls, "__iter__")):
            setattr(cls, new, vars(cls)[old])
    return cls
