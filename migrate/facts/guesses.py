"""Every guess that inference makes from a name or a habit. None of them is proof."""

import ast
import re
from collections.abc import Callable, Set

from migrate.facts.heap import Function
from migrate.facts.library import layers, tensors
from migrate.facts.values import NOTHING, Fact, Kind

MOST_NAMESAKES = 3
CRITERION = re.compile(r"crit|loss", re.IGNORECASE)
LIBRARY_METHODS = {
    *dir(list), *dir(dict), *dir(set), *dir(str), *tensors.METHODS, *layers.SELF_RETURNING,
    "step", "reset", "close", "load", "save", "read", "write", "run", "start", "sample", "next", "zero_grad",
    "state_dict", "load_state_dict", "parameters", "seed", "render", "transform", "fit", "predict", "forward",
}  # fmt: skip
STARRED = tensors.METHODS.keys() | {"cat", "stack", "zeros", "ones", "arange", "from_numpy", "dropout", "upsample"}
SETTINGS = (Kind.NUMBER, Kind.STR, Kind.NONE, Kind.TUPLE, Kind.LIST, Kind.UNKNOWN)


def looks_like_a_criterion(callee: ast.AST | None) -> bool:
    return bool(CRITERION.search(getattr(callee, "id", getattr(callee, "attr", ""))))


def looks_like_our_method(name: str, owners_of: Callable[[str], Fact]) -> bool:
    """Whether a method of an unknown object is the one of that name in the project's classes."""
    owners = NOTHING if name in LIBRARY_METHODS else owners_of(name)
    return len(owners) <= MOST_NAMESAKES and owners.all(lambda owner: owner.kind is Kind.INSTANCE)


def looks_like_from_torch(name: str) -> bool:
    """Whether `from torch... import *` provides a name that nothing else defines."""
    return name[0].isupper() or name in STARRED


def looks_like_a_setting(known: Fact) -> bool:
    """An attribute with a computed name replaces plain data with plain data, and not a layer or a method."""
    return known.any(lambda value: value.kind in SETTINGS)


def likely_turn(function: Function, mentioned: Set[str]) -> int:
    """Among functions that nothing is seen to call. Likely callers go first, to give the others real arguments."""
    name = getattr(function.node, "name", "")
    if name == "__init__":
        return 1
    if name == "forward":
        return 3
    return 4 if name in mentioned or not name else 0 if function.owner is None else 2
