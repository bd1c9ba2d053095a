"""The old behaviour that follows from the registry's data."""

import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import pkgutil
import sys
from collections import defaultdict
from functools import partial
from types import ModuleType
from typing import Any

from ...differences import (
    ChangedDefault,
    Deprecated,
    Entry,
    Inlined,
    MovedArguments,
    Renamed,
    RenamedKeyword,
    RenamedMethod,
    Replaced,
    entries,
    helpers,
)
from .. import project
from ..runtime.importing import when_library_imported
from ..runtime.lost_methods import restore_method
from ..runtime.operations import rule
from ..runtime.switches import Function, provide_lazily, replaces
from ..tracing.recorder import relied

_NAMES = (Renamed, Inlined, Replaced)
_OPERATIONS = {"torch": "", "torch.nn.functional": "F."}  # how the rules on a module's functions name them
_IN_FORCE = [
    entry
    for entry in entries(Entry)
    if project.settings.release.era in entry.eras and not isinstance(entry, Deprecated)
]
_BY_MODULE: dict[str, list[Entry]] = defaultdict(list)
for _entry in _IN_FORCE:
    if isinstance(_entry, (*_NAMES, RenamedKeyword, ChangedDefault, MovedArguments)):
        _BY_MODULE[_entry.name.rpartition(".")[0]].append(_entry)


def _evaluated(expression: str, modules: tuple[str, ...]) -> Any:
    return eval(expression, {module.partition(".")[0]: __import__(module) for module in modules})


def _old_value(entry: Renamed | Inlined | Replaced) -> Any:
    if isinstance(entry, Inlined):
        return _evaluated(entry.expression, entry.modules)
    if isinstance(entry, Replaced):
        return pkgutil.resolve_name(f"{helpers.__name__}.{entry.helper}")
    module, _, name = entry.new.rpartition(".")
    owner = pkgutil.resolve_name(module or "builtins")
    # `resolve_name` sees what the project sees.
    return pkgutil.resolve_name(f"{module or 'builtins'}:{name}" if hasattr(owner, name) else entry.new)


def _with_old_arguments(changes: list[Entry], skipped: int, modern: Function, /, *args: Any, **kwargs: Any) -> Any:
    for entry in changes:
        if isinstance(entry, RenamedKeyword) and entry.old in kwargs:
            relied(entry.rule, f"{entry.old}= is {entry.new}= today")
            kwargs[entry.new] = kwargs.pop(entry.old)
    for entry in changes:
        if isinstance(entry, ChangedDefault) and entry.keyword not in kwargs:
            if entry.position is None or len(args) - skipped <= entry.position:
                relied(entry.rule, entry.remark or f"the default of {entry.keyword} was {entry.was}")
                kwargs[entry.keyword] = _evaluated(entry.was, entry.modules)
    for entry in changes:
        if isinstance(entry, MovedArguments) and (moved := args[skipped + entry.position :]):
            relied(entry.rule, f"{entry.keywords[0]} must be passed by name today")
            kwargs.update(zip(entry.keywords[: len(moved)], moved, strict=True))
            args = args[: -len(moved)]
    return modern(*args, **kwargs)


def _restore(module: Any) -> None:
    calls = defaultdict(list)
    for entry in _BY_MODULE[module.__name__]:
        name = entry.name.rpartition(".")[2]
        if isinstance(entry, _NAMES):
            provide_lazily(module, name, partial(_old_value, entry), entry.rule)
        elif hasattr(module, name):
            vars(module)[name] = getattr(module, name)  # a lost module only forwards it
            calls[name].append(entry)
    for name, changes in calls.items():
        if isinstance(callee := getattr(module, name), type):  # it must stay a class
            replaces(callee, "__init__")(partial(_with_old_arguments, changes, 1))
        elif module.__name__ in _OPERATIONS:
            rule(_OPERATIONS[module.__name__] + name)(partial(_with_old_arguments, changes, 0))
        else:
            replaces(module, name)(partial(_with_old_arguments, changes, 0))


def _is_module(dotted: str) -> bool:
    try:
        return importlib.util.find_spec(dotted) is not None
    except ModuleNotFoundError:  # what should hold it is no package
        return False


class _LostModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Asked last: a module that was renamed, or that is gone and of which some names are known."""

    renamed = {entry.name: entry.new for entry in _IN_FORCE if isinstance(entry, Renamed)}  # noqa: RUF012

    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        is_lost = _is_module(self.renamed[name]) if name in self.renamed else "." in name and name in _BY_MODULE
        return importlib.machinery.ModuleSpec(name, self) if is_lost else None

    def exec_module(self, module: ModuleType) -> None:
        new = self.renamed.get(module.__name__)
        if new and module.__name__ in _BY_MODULE:  # some of its names are not those of the new module
            vars(module)["__getattr__"] = partial(getattr, importlib.import_module(new))
        elif new:
            sys.modules[module.__name__] = importlib.import_module(new)


def _call_method(name: str, owner: Any, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(owner, name)(*args, **kwargs)


for _entry in _IN_FORCE:
    if isinstance(_entry, RenamedMethod):
        restore_method(_entry.name, partial(_call_method, _entry.new), _entry.rule)
sys.meta_path.append(_LostModules())
for _module in filter(None, list(_BY_MODULE)):
    when_library_imported(_module)(_restore)
