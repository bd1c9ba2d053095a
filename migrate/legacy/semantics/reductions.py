"""Reductions in 0.3: a Tensor gave a Python number, and sums stayed in their type."""

import math
from typing import Any

import torch
from torch import Tensor

from ..runtime.era import TRACING, V03
from ..runtime.operations import rule
from ..runtime.switches import Function
from ..runtime.tags import kind_of
from ..tracing.recorder import relied
from .arithmetic import INTEGERS


def as_number(element: Tensor) -> Any:
    relied("tensor-number", "this was a Python number, and is a 0-dim tensor today")
    return element.item()


def _is_full(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether no dimension was given. `norm` takes `p` first, and `var(False)` means `unbiased`."""
    if kwargs.get("dim") is not None:
        return False
    return len(args) <= (name == "norm") or (name in ("var", "std") and isinstance(args[0], bool))


@rule("sum", "prod", "cumsum", "cumprod", when=V03)
def narrow_sum(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """Only a Tensor's full reduction was widened, so the sum of a Variable mask wrapped at 256."""
    result = modern(x, *args, **kwargs)
    if x.dtype not in INTEGERS or "dtype" in kwargs or (not kind_of(x) and _is_full("sum", args, kwargs)):
        return result
    return _narrowed(result, x.dtype)


@rule("trace")
def narrow_trace(modern: Function, x: Tensor) -> Any:
    return modern(x) if V03 and not kind_of(x) else _narrowed(modern(x), x.dtype)


def _narrowed(result: Tensor, dtype: torch.dtype) -> Tensor:
    narrowed = result.to(dtype)
    if TRACING and not torch.equal(narrowed.to(result.dtype), result):
        relied("narrow-sum", "this sum wrapped around in the tensor's own dtype, and is int64 today")
    return narrowed


@rule("var", "std", when=V03)
def keepdim_before_unbiased(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """Only a Tensor that was given all three had today's order."""
    if len(args) < 2 or (len(args) == 3 and not kind_of(x)):
        return modern(x, *args, **kwargs)
    relied("argument-meaning", "the second argument of var and std was keepdim, and is unbiased today")
    return modern(x, **dict(zip(("dim", "keepdim", "unbiased"), args, strict=False)), **kwargs)


@rule("norm", when=V03)
def infinity_norm(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """The general formula was used, and its last step is a power of zero."""
    result = modern(x, *args, **kwargs)
    if (args[0] if args else kwargs.get("p")) != math.inf or kind_of(x):
        return result
    relied("infinity-norm", "the infinity norm of a Tensor was always 1, and is the largest magnitude today")
    return torch.ones_like(result)


@rule("dot", when=V03)
def dot_flatten(modern: Function, x: Tensor, tensor: Tensor, **kwargs: Any) -> Any:
    if x.ndim == tensor.ndim == 1:
        return modern(x, tensor, **kwargs)
    relied("dot-flatten", "dot flattened its operands, and takes only vectors today")
    return modern(x.reshape(-1), tensor.reshape(-1), **kwargs)


def _accumulate_in_double(name: str) -> None:
    @rule(name, when=V03)
    def accumulate(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
        if not kind_of(x) and x.is_floating_point() and not x.is_cuda and _is_full(name, args, kwargs):
            x = x.double()
        return modern(x, *args, **kwargs)


def _give_number(name: str) -> None:
    @rule(name, when=V03)
    def tensor_number(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
        result = modern(x, *args, **kwargs)
        if kind_of(x) or not isinstance(result, Tensor) or result.ndim or kind_of(result):
            return result
        takes_no_dim = name in ("dist", "dot", "trace", "matmul", "__matmul__", "select")
        return as_number(result) if takes_no_dim or _is_full(name, args, kwargs) else result


for _name in ("sum", "mean", "prod", "var", "std", "norm"):
    _accumulate_in_double(_name)
    _give_number(_name)
for _name in ("max", "min", "median", "dist", "dot", "trace", "matmul", "__matmul__", "select"):
    _give_number(_name)


@rule("any", "all", when=V03)
def python_bool(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    result = modern(x, *args, **kwargs)
    return result if args or kwargs else bool(as_number(result))


@rule("renorm", when=V03)
def variable_renorm(modern: Function, x: Tensor, p: float, dim: int, maxnorm: float) -> Any:
    """A Variable was cut into `size(0)` pieces whatever `dim` was."""
    if not kind_of(x) or x.shape[dim] == x.shape[0]:
        return modern(x, p, dim, maxnorm)
    relied("changed-arguments", "renorm cut a Variable into size(0) pieces whatever dim was, and follows dim today")
    moved = x.transpose(dim, 0)
    return modern(moved.reshape(x.shape[0], -1), p, 0, maxnorm).view(moved.shape).transpose(dim, 0)
