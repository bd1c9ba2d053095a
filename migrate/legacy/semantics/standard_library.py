"""What Python 3.6 did, beyond the names in the registry."""

import builtins
import random
from collections.abc import Set
from typing import Any

from ...differences.helpers.standard_library import fork_workers
from .. import rewriting
from ..runtime.lost_methods import restore_method
from ..runtime.switches import Function, replaces
from ..tracing.recorder import relied

RULE = "removed-stdlib"

restore_method("xml.etree.ElementTree.Element.getchildren", list, RULE)
rewriting.Probes.stopped = lambda: relied(RULE, "StopIteration in a generator is a RuntimeError today")


def _open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    if "U" in mode:
        relied(RULE, "the mode U is gone")
        mode = "r" + mode.replace("U", "").replace("r", "")
    return builtins.open(file, mode, *args, **kwargs)


rewriting.old_builtins[id(open)] = _open


@replaces((random, random.Random), "sample")
def sample_of_set(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if any(isinstance(argument, Set) for argument in args):
        relied(RULE, "random.sample needs a sequence today")
    return modern(*(tuple(argument) if isinstance(argument, Set) else argument for argument in args), **kwargs)


@replaces(random, "randint", "randrange")
def whole_floats(modern: Function, *bounds: Any, **kwargs: Any) -> Any:
    is_whole = [isinstance(bound, float) and bound.is_integer() for bound in bounds]
    if any(is_whole):
        relied(RULE, "a float is refused as a bound from Python 3.12 on")
    return modern(*(int(bound) if whole else bound for bound, whole in zip(bounds, is_whole, strict=True)), **kwargs)


@replaces(random, "seed")
def hashed_seed(modern: Function, a: Any = None, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(a, int | float | str | bytes | bytearray | None):
        relied(RULE, "random.seed took the hash of such a value, and refuses it today")
        a = hash(a)
    return modern(a, *args, **kwargs)


fork_workers()
