"""0.4 refused a write to a leaf that requires a gradient, but not one to a view of it."""

from typing import Any

import torch
from torch import Tensor

from ..runtime.era import V04
from ..runtime.operations import rule
from ..runtime.switches import Function
from ..runtime.tags import requires_grad
from ..tracing.recorder import relied

_METHODS = ("zero_", "fill_", "copy_", "add_", "sub_", "mul_", "div_", "clamp_", "normal_", "uniform_", "masked_fill_")
_OPERATORS = ("__iadd__", "__isub__", "__imul__", "__itruediv__")


def _is_guarded_leaf(x: Any) -> bool:
    return isinstance(x, Tensor) and x.is_leaf and requires_grad(x) and torch.is_grad_enabled()


def _write(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """A later gradient for that leaf raised, so only the values count."""
    relied("parameter-write", "a part of a leaf that requires a gradient cannot be written today")
    with torch.no_grad():
        return modern(*args, **kwargs)


@rule(*_METHODS, *_OPERATORS, when=V04)
def write_to_view(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    if requires_grad(x) and _is_guarded_leaf(x._base):
        return _write(modern, x, *args, **kwargs)
    return modern(x, *args, **kwargs)


@rule("__setitem__", when=V04)
def write_to_part(modern: Function, x: Tensor, index: Any, value: Any) -> Any:
    if requires_grad(x) and (_is_guarded_leaf(x._base) or (_is_guarded_leaf(x) and _makes_a_view(index))):
        return _write(modern, x, index, value)
    return modern(x, index, value)


def _makes_a_view(index: Any) -> bool:
    parts = index if isinstance(index, tuple) else (index,)
    narrowing = [part for part in parts if part is not ... and not (isinstance(part, slice) and part == slice(None))]
    return bool(narrowing) and all(isinstance(part, int | slice) for part in narrowing)
