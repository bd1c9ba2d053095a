"""Masks were bytes. They are real `uint8` here, and become `bool` only for operations that insist."""

from typing import Any

import torch
from torch import Tensor

from ..runtime.era import TRACING, V03
from ..runtime.operations import rule
from ..runtime.switches import Function, replaces
from ..runtime.tags import is_mask, native, note_today
from ..tracing.recorder import relied
from .arithmetic import COMPARISONS
from .gradients import keep_in_graph

_BOOL, _BYTE = torch.bool, torch.uint8


def as_bytes(mask: Tensor) -> Tensor:
    result: Tensor = native.view(mask, _BYTE)
    return note_today(result, mask=True) if TRACING else result


def as_bool(mask: Any) -> Any:
    if not isinstance(mask, Tensor) or mask.dtype is not _BYTE:
        return mask
    if TRACING and not is_mask(mask):
        relied("byte-mask", "this mask is uint8, and must be bool today")
    return native.bool(mask)


@rule(*COMPARISONS, "isnan", "isinf", "isfinite", "isclose")
def comparison(modern: Function, x: Any, *args: Any, **kwargs: Any) -> Any:
    result = modern(x, *args, **kwargs)
    if not isinstance(result, Tensor) or result.dtype is not _BOOL or "out" in kwargs:
        return result
    result = as_bytes(result)
    if V03:
        keep_in_graph(result, x)
    return result


@rule("masked_fill", "masked_fill_", "masked_select", "masked_scatter", "masked_scatter_")
def byte_mask(modern: Function, x: Tensor, mask: Tensor, *args: Any, **kwargs: Any) -> Any:
    return modern(x, as_bool(mask), *args, **kwargs)


@rule("where")
def byte_condition(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """Today bytes only draw a warning here. The condition is second in `x.where(condition, y)`."""
    position = 1 if modern is native.where else 0
    return modern(*[arg.bool() if i == position else arg for i, arg in enumerate(args)], **kwargs)


@replaces(Tensor, "item", when=TRACING)
def element_of_mask(modern: Function, x: Tensor) -> Any:
    if is_mask(x):
        relied("mask-arithmetic", "the element of a mask was 0 or 1, and is False or True today")
    return modern(x)


@rule("__invert__")
def byte_invert(modern: Function, x: Tensor) -> Any:
    """`~` was `1 - x`, not a flip of all eight bits."""
    if x.dtype is not _BYTE:
        return modern(x)
    if not is_mask(x):
        relied("byte-invert", "~ on uint8 was logical, and flips every bit today")
    return torch.rsub(x, 1)
