"""Operands that today's pointwise operations refuse: other shapes, and memory that overlaps."""

from typing import Any

import torch
from torch import Tensor

from ..runtime.era import V03
from ..runtime.operations import rule
from ..runtime.switches import Function
from ..runtime.tags import peek
from ..tracing.recorder import relied

_METHODS = (
    *("add", "sub", "mul", "div", "pow", "fmod", "remainder", "atan2", "lerp", "addcmul", "addcdiv"),
    *("eq", "ne", "lt", "le", "gt", "ge", "masked_fill", "masked_scatter"),
)
_OPERATORS = ("add", "sub", "mul", "truediv", "pow", "and", "or", "xor")
_IN_PLACE = [*(f"{name}_" for name in _METHODS), *(f"__i{name}__" for name in _OPERATORS), "copy_", "bernoulli_"]
_OUT_OF_PLACE = [*_METHODS, *(f"__{name}__" for name in (*_OPERATORS, "mod", "eq", "ne", "lt", "le", "gt", "ge"))]


def broadcast_shape(a: Tensor, b: Tensor) -> Any:
    """`None` if the two do not broadcast."""
    try:
        return torch.broadcast_shapes(a.shape, b.shape)  # type: ignore[no-untyped-call]
    except RuntimeError:
        return None


def overlaps(error: Exception) -> bool:
    return "input tensor and the written-to tensor refer to a single memory location" in str(error)


def is_expanded(error: Exception) -> bool:
    return "more than one element of the written-to tensor" in str(error)


@rule(*_OUT_OF_PLACE, "max", "min", "dist", "masked_select", when=V03)
def same_size_fallback(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """Shapes that do not broadcast were accepted if the element counts matched; the first shape won."""
    try:
        return modern(*args, **kwargs)
    except RuntimeError:
        reshaped = _like_first(args)
        if reshaped is None:
            raise
    relied("same-size-fallback", "shapes that do not broadcast were paired element by element, which raises today")
    return modern(*reshaped, **kwargs)


def _like_first(args: tuple[Any, ...]) -> list[Any] | None:
    first, *rest = args
    if not isinstance(first, Tensor):
        return None
    differs = [isinstance(a, Tensor) and a.shape != first.shape and a.numel() == first.numel() for a in rest]
    if not any(differs):
        return None
    return [first, *(a.reshape(first.shape) if other else a for a, other in zip(rest, differs, strict=True))]


@rule(*_IN_PLACE)
def refused_write(modern: Function, target: Tensor, *args: Any, **kwargs: Any) -> Any:
    try:
        return modern(target, *args, **kwargs)
    except RuntimeError as error:
        reshaped = _like_first((target, *args)) if V03 else None
        if is_expanded(error):
            repair = expanded_write
        elif overlaps(error):
            repair = overlapping_write
        elif reshaped is None:
            raise
        else:
            relied(
                "scalar-in-place" if peek(target).today.scalar else "same-size-fallback",
                "the operand does not broadcast to the tensor that is written, which raises today",
            )
            return modern(*reshaped, **kwargs)
    return repair(modern, target, *args, **kwargs)


def expanded_write(modern: Function, target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Each alias of an element was written in turn: the last copy won, and additions piled up."""
    relied("expanded-write", "an expanded tensor is written, whose rows share memory; that raises today")
    dim = next(dim for dim, size in enumerate(target.shape) if size > 1 and target.stride(dim) == 0)
    for index in range(target.shape[dim]):
        parts = [a.expand_as(target).select(dim, index) if isinstance(a, Tensor) else a for a in args]
        refused_write(modern, target.select(dim, index), *parts, **kwargs)
    return target


def overlapping_write(modern: Function, target: Tensor, *args: Any, **kwargs: Any) -> Any:
    relied("overlapping-write", "the operand shares memory with the tensor that is written, which raises today")
    if len(args) == 1 and args[0].numel() == 1 and target.is_contiguous():
        # In `x /= x[0]`, the elements after the operand saw its new value.
        flat, split = target.view(-1), args[0].storage_offset() - target.storage_offset() + 1
        modern(flat[:split], args[0].reshape(()).clone(), **kwargs)
        modern(flat[split:], args[0].reshape(()).clone(), **kwargs)
        return target
    return modern(target, *(a.clone() if isinstance(a, Tensor) else a for a in args), **kwargs)
