"""Call the helper that `apply` would write, and record where today's library gives something else."""

import pkgutil
from collections.abc import Callable
from typing import Any

from torch import Tensor

from ...differences import Entry, StandIn, helpers
from .. import project
from ..runtime.era import TRACING
from ..runtime.switches import Function
from ..tracing.recorder import relied


def holds(entry: Entry) -> bool:
    return project.settings.release.era in entry.eras


def helper(name: str) -> Any:
    return pkgutil.resolve_name(f"{helpers.__name__}.{name}")


def twin(entry: StandIn, name: str, instance: Any) -> Any:
    """An object of the helper's class, with the attributes that today's object has at this moment."""
    stand_in = object.__new__(helper(entry.helpers[name]))
    vars(stand_in).update(vars(instance))
    return stand_in


def differs_today(old: Any, today: Callable[[], Any]) -> bool:
    """Of a tensor or a picture. Only a trace needs to know."""
    if not TRACING:
        return False
    try:
        new = today()
    except (TypeError, ValueError):
        return True
    if isinstance(old, Tensor):
        return old.dtype != new.dtype or old.shape != new.shape or not old.nan_to_num().equal(new.nan_to_num())
    return bool((old.mode, old.size, old.tobytes()) != (new.mode, new.size, new.tobytes()))


def call_in_place_of(entry: StandIn, name: str, modern: Function, /, *args: Any, **kwargs: Any) -> Any:
    old = helper(entry.helpers[name])(*args, **kwargs)
    if differs_today(old, lambda: modern(*args, **kwargs)):
        relied(entry.rule, entry.name)
    return old
