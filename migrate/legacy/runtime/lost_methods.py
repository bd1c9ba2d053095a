"""Give back a method that a class has lost. A class written in C takes no new attribute, so the call is redirected."""

import sys
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from .. import rewriting
from ..tracing.recorder import relied


def restore_method(dotted: str, function: Callable[..., Any], difference: str) -> None:
    """`dotted` is `module.Class.method`. `function` takes the object first."""
    owner, _, name = dotted.rpartition(".")
    module, _, kind = owner.rpartition(".")
    others = rewriting.lost_methods.get(name, lambda value: value)

    def with_method(value: Any) -> Any:
        if not isinstance(value, getattr(sys.modules.get(module), kind, ())) or hasattr(value, name):
            return others(value)
        relied(difference, f"{kind}.{name} is gone")
        return SimpleNamespace(**{name: partial(function, value)})

    rewriting.lost_methods[name] = with_method
