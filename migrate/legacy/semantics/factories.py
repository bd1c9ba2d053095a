"""Functions that make tensors."""

import itertools
import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..runtime.era import V03, V04, V041
from ..runtime.operations import rule
from ..runtime.switches import Function, replaces
from ..runtime.tags import requires_grad
from ..tracing.recorder import relied
from .masks import as_bytes


@rule("arange", when=V03)
def arange_end(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """The end was left out only if `fmod` found no remainder, so `arange(0, 1, 0.1)` had eleven elements."""
    result = modern(*args, **kwargs)
    given = dict(zip(("start", "end", "step"), args, strict=False)) | kwargs
    if "step" not in given or "end" not in given or not result.is_floating_point():
        return result
    start, end, step = (float(given.pop(name, 0)) for name in ("start", "end", "step"))
    count = int(((end if math.fmod(end - start, step) else end - step) - start) / step + 1)
    if count == result.numel():
        return result
    relied(
        "arange-end", "arange included an end that the step missed by a rounding error; today it has one element fewer"
    )
    return modern(start, start + (count - 0.5) * step, step, **given)


@rule("arange", when=not V041)
def float_arange(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("dtype") is not None or kwargs.get("out") is not None:
        return modern(*args, **kwargs)
    result = modern(*args, **kwargs | {"requires_grad": False})
    if not result.is_floating_point():
        relied("factory-dtype", "arange made a float tensor, and makes an integer one from integers today")
    return result.to(torch.get_default_dtype()).requires_grad_(kwargs.get("requires_grad", False))


@rule("full", when=V04)
def float_full(modern: Function, size: Any, fill_value: Any, **kwargs: Any) -> Any:
    if kwargs.get("dtype") is None and kwargs.get("out") is None:
        if not torch.as_tensor(fill_value).is_floating_point():
            relied("factory-dtype", "full made a float tensor, and makes an integer one from an integer today")
        kwargs["dtype"] = torch.get_default_dtype()
    return modern(size, fill_value, **kwargs)


@rule("randint", when=V04)
def float_randint(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("dtype") is not None or kwargs.get("out") is not None:
        return modern(*args, **kwargs)
    relied("factory-dtype", "randint made a float tensor, and makes an integer one today")
    wants_gradient = kwargs.pop("requires_grad", False)
    return modern(*args, **kwargs).to(torch.get_default_dtype()).requires_grad_(wants_gradient)


@rule("tensor", "as_tensor", when=V04)
def inferred_dtype(modern: Function, data: Any, *args: Any, **kwargs: Any) -> Any:
    """Python bools made bytes, and a NumPy float64 in a list counted as the Python float that it is."""
    result = modern(data, *args, **kwargs)
    if args or kwargs.get("dtype") is not None or isinstance(data, Tensor | np.ndarray):
        return result
    if result.dtype is torch.bool:
        return as_bytes(result)
    if result.dtype is torch.float64 and torch.get_default_dtype() is not torch.float64 and _only_numbers(data):
        relied("factory-dtype", "NumPy floats in a list made a float32 tensor, and make a float64 one today")
        return modern(data, **kwargs | {"dtype": torch.get_default_dtype()})
    return result


def _only_numbers(data: Any) -> bool:
    return all(map(_only_numbers, data)) if isinstance(data, list | tuple) else isinstance(data, int | float)


@rule("tensor", when=V04)
def tensor_copy(modern: Function, data: Any, **kwargs: Any) -> Any:
    """A copy of a tensor stayed in its graph."""
    if not isinstance(data, Tensor) or not requires_grad(data) or not torch.is_grad_enabled():
        return modern(data, **kwargs)
    relied("tensor-copy", "torch.tensor kept the graph of its argument, and detaches it today")
    return data.to(device=kwargs.get("device"), dtype=kwargs.get("dtype"), copy=True)


def up_to_first_zero(sizes: tuple[Any, ...]) -> tuple[Any, ...]:
    """In 0.3 a size of zero ended the shape, so `zeros(2, 0)` had two elements."""
    shape = sizes[0] if len(sizes) == 1 and isinstance(sizes[0], tuple | list) else sizes
    if not V03 or not all(type(size) is int for size in shape) or (all(shape) and shape) or not sizes:
        return sizes
    kept = tuple(itertools.takewhile(bool, shape))
    if kept or not shape:
        relied("zero-size", "a size of zero ended the shape; today it makes the tensor empty")
    return (torch.Size(kept or shape or [0]),)


@rule("zeros", "ones", "rand", "randn", when=V03)
def zero_size(modern: Function, *sizes: Any, **kwargs: Any) -> Any:
    return modern(*up_to_first_zero(sizes), **kwargs)


def constructor_arguments(args: tuple[Any, ...]) -> tuple[Any, ...]:
    """For `torch.FloatTensor(...)` and `x.new(...)`, where one plain sequence is data and not a shape."""
    if len(args) == 1 and type(args[0]) is not torch.Size:
        if isinstance(args[0], list) and args[0] and isinstance(args[0][0], np.bool_):
            relied("changed-arguments", "NumPy bools no longer go into an integer tensor; convert them with int")
            return ([bool(item) for item in args[0]],)
        return args
    return up_to_first_zero(args)


@rule("new")
def new(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    return modern(x, *constructor_arguments(args), **kwargs)


@rule("from_numpy", when=V03)
def array_without_dimensions(modern: Function, array: Any) -> Any:
    result = modern(array)
    if result.ndim:
        return result
    relied("zero-size", "a 0-dim array became an empty tensor, and becomes a 0-dim one today")
    return result.new_empty(0)


@replaces(torch, "manual_seed")
def random_streams(modern: Function, seed: Any) -> Any:
    """The draws are today's. The trace says so at the one line that suggests they are expected to repeat."""
    relied("random-streams", "the same seed gives other random numbers today")
    return modern(seed)
