"""Objects that are old because the project built them.

torch calls a layer's `forward` or a scheduler's `get_lr` itself, so there the caller says nothing.
"""

import functools
from collections.abc import Callable
from typing import Any

from ..tracing.recorder import note_construction
from .switches import F, Function, replaces, wrap_for_everyone

BUILT_BY_PROJECT = "_built_by_old_code"  # a plain attribute, so that a pickled object needs nothing of this tool


def mark_instances(*classes: type) -> None:
    """Mark the instances that the project builds from now on."""

    @replaces(classes, "__init__")
    def initialise(modern: Function, self: Any, /, *args: Any, **kwargs: Any) -> None:
        vars(self)[BUILT_BY_PROJECT] = True
        note_construction(self)
        modern(self, *args, **kwargs)


def replaces_when_marked(classes: Any, name: str, when: bool = True) -> Callable[[F], F]:
    """Make `rule(modern, self, ...)` the method of those instances that the project built, whoever calls it."""

    def register(rule: F) -> F:
        for owner in (classes if isinstance(classes, tuple) else (classes,)) if when else ():
            wrap_for_everyone(owner, name, functools.partial(_by_instance, rule))
        return rule

    return register


def _by_instance(rule: Function, modern: Function) -> Function:
    @functools.wraps(modern)
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if BUILT_BY_PROJECT in self.__dict__:
            return rule(modern, self, *args, **kwargs)
        return modern(self, *args, **kwargs)

    return method
