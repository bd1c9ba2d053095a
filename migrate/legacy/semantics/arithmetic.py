"""Arithmetic stayed in the tensor's own type: nothing was promoted."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..runtime.era import TRACING, V03, V04
from ..runtime.operations import old_methods, rule
from ..runtime.switches import Function
from ..runtime.tags import native
from ..tracing.recorder import relied
from .broadcasting import broadcast_shape

INTEGERS = {dtype: torch.iinfo(dtype) for dtype in (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)}
COMPARISONS = [form.format(name) for name in ("eq", "ne", "lt", "le", "gt", "ge") for form in ("{}", "__{}__")]
_METHODS = ("add", "sub", "mul", "div", "pow", "fmod", "remainder", "clamp", "addcmul")
_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
_ARITHMETIC = [
    *(f"{name}{suffix}" for name in _METHODS for suffix in ("", "_")),
    *(f"__{side}{name}__" for name in _OPERATORS for side in ("", "r", "i") if (side, name) != ("r", "truediv")),
]


def is_integer(value: Any) -> bool:
    return value.dtype in INTEGERS if isinstance(value, Tensor) else isinstance(value, int | np.integer)


@rule("div", "__truediv__")
def integer_division(modern: Function, x: Any, other: Any, **kwargs: Any) -> Any:
    if "rounding_mode" in kwargs or not (is_integer(x) and is_integer(other)):
        return modern(x, other, **kwargs)
    relied("integer-division", "dividing an integer tensor truncated, and gives floats today")
    return torch.div(x, _aligned(other, x), rounding_mode="trunc", **kwargs)


@rule("div_", "__itruediv__")
def integer_division_in_place(modern: Function, x: Tensor, other: Any, **kwargs: Any) -> Any:
    if "rounding_mode" in kwargs or not (x.dtype in INTEGERS and is_integer(other)):
        return modern(x, other, **kwargs)
    relied("integer-division", "dividing an integer tensor in place truncated, and raises today")
    return old_methods["div_"](x, other, rounding_mode="trunc")


def _aligned(other: Any, x: Any) -> Any:
    if V03 and isinstance(other, Tensor) and isinstance(x, Tensor) and other.numel() == x.numel():
        if broadcast_shape(x, other) is None:
            relied(
                "same-size-fallback", "shapes that do not broadcast were divided element by element, which raises today"
            )
            return other.reshape(x.shape)
    return other


@rule("__rtruediv__")
def number_by_integers(modern: Function, x: Tensor, number: Any) -> Any:
    if x.dtype not in INTEGERS:
        return modern(x, number)
    relied("integer-division", "dividing a number by an integer tensor truncated, and gives floats today")
    if V03:
        return torch.full_like(x, _cast(number, x.dtype)).div_(x, rounding_mode="trunc")
    return (x.double().reciprocal() * number).to(x.dtype)


@rule("__floordiv__", when=V04)
def floor_division(modern: Function, x: Tensor, other: Any) -> Any:
    """`//` was `/` and then truncation."""
    result = torch.div(x, other, rounding_mode="trunc")
    if TRACING and not torch.equal(result, modern(x, other)):
        relied("floor-division", "// on a tensor truncated, and rounds down today")
    return result


@rule("__rfloordiv__", when=V04)
def reflected_floor_division(modern: Function, x: Tensor, number: Any) -> Any:
    result = (x.double().reciprocal() * number).to(x.dtype) if is_integer(x) else (number / x).trunc()
    if TRACING and not torch.equal(result, modern(x, number)):
        relied("floor-division", "a number // a tensor truncated, and rounds down today")
    return result


@rule("__imod__")
def modulo_in_place(modern: Function, x: Tensor, other: Any) -> Any:
    """`%=` made a new tensor, so other names kept the old values."""
    relied("modulo-in-place", "%= made a new tensor, and changes the old one today")
    return old_methods["__mod__"](x, other)


@rule("__ifloordiv__", when=V04)
def floor_division_in_place(modern: Function, x: Tensor, other: Any) -> Any:
    relied("modulo-in-place", "//= made a new tensor, and changes the old one today")
    return old_methods["__floordiv__"](x, other)


def _cast(value: Any, dtype: torch.dtype, only_if_fraction: bool = False) -> Any:
    if isinstance(value, float | np.floating) and math.isfinite(value):
        if not only_if_fraction or value != int(value):
            relied("scalar-cast", "a float was truncated to fit the integer tensor; today the tensor becomes float")
        value = int(value)
    return wrapped(value, dtype)


def wrapped(value: Any, dtype: torch.dtype) -> Any:
    """An integer outside the type's range wrapped around."""
    if isinstance(value, int | np.integer) and dtype in INTEGERS:
        limits = INTEGERS[dtype]
        if not limits.min <= value <= limits.max:
            return (int(value) - limits.min) % 2**limits.bits + limits.min
    return value


def _cast_scalars(modern: Function, args: tuple[Any, ...], kwargs: dict[str, Any], only_if_fraction: bool) -> Any:
    dtype = next((arg.dtype for arg in args if isinstance(arg, Tensor)), None)
    if dtype is None or dtype not in INTEGERS:
        return modern(*args, **kwargs)
    keywords = {name: _cast(value, dtype, only_if_fraction) for name, value in kwargs.items()}
    return modern(*[_cast(arg, dtype, only_if_fraction) for arg in args], **keywords)


@rule(*_ARITHMETIC)
def scalar_cast(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """A number was cast to the tensor's type first, so `integers * 0.5` was zero."""
    if isinstance(args[0], Tensor) and args[0].dtype not in INTEGERS:
        return modern(*args, **kwargs)
    return _cast_scalars(modern, args, kwargs, only_if_fraction=False)


@rule(*COMPARISONS, "eq_", "ne_", "lt_", "le_", "gt_", "ge_")
def scalar_cast_in_comparison(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    if x.dtype not in INTEGERS:
        return modern(x, *args, **kwargs)
    return _cast_scalars(modern, (x, *args), kwargs, only_if_fraction=True)


@rule("fill_")
def fill_wraps(modern: Function, x: Tensor, value: Any) -> Any:
    return modern(x, wrapped(value, x.dtype))


@rule("round")
def round_halves(modern: Function, x: Tensor, **kwargs: Any) -> Any:
    """Halves went away from zero, not to the even neighbour."""
    result = modern(x, **kwargs)
    if "decimals" in kwargs or not x.is_floating_point():
        return result
    return _away_from_zero(result, x.detach())


@rule("round_")
def round_halves_in_place(modern: Function, x: Tensor, **kwargs: Any) -> Any:
    before = x.detach().clone()
    result = modern(x, **kwargs)
    return _away_from_zero(result, before) if x.is_floating_point() and not kwargs else result


def _away_from_zero(rounded: Tensor, exact: Tensor) -> Tensor:
    went_inwards = exact.abs() - rounded.detach().abs() == 0.5
    if went_inwards.any():
        relied("round-halves", "halves were rounded away from zero, and go to the even neighbour today")
        rounded.data.add_(exact.sign() * went_inwards)
    return rounded


@rule("clamp")
def crossed_bounds(modern: Function, x: Tensor, min: Any = None, max: Any = None, **kwargs: Any) -> Any:
    """With `min > max`, elements below `min` became `min`; today all become `max`."""
    result = modern(x, min, max, **kwargs)
    if isinstance(min, int | float) and isinstance(max, int | float) and min > max:
        relied("changed-arguments", "clamp with min above max gave min for small elements, and gives max for all today")
        return result.masked_fill(x < min, min)
    return result


@rule("__lshift__", "__ilshift__")
def float_left_shift(modern: Function, x: Tensor, places: Any) -> Any:
    if not native.is_floating_point(x):
        return modern(x, places)
    relied("removed-api", "<< no longer takes a float tensor; multiply by a power of 2")
    return x * 2.0**places


@rule("__rshift__", "__irshift__")
def float_right_shift(modern: Function, x: Tensor, places: Any) -> Any:
    if not native.is_floating_point(x):
        return modern(x, places)
    relied("removed-api", ">> no longer takes a float tensor; divide by a power of 2")
    return x / 2.0**places
