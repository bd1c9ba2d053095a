"""There was one empty tensor: without dimensions in 0.3, of size 0 in 0.4. Both are kept as size 0."""

from typing import Any

import torch
from torch import Tensor

from ..runtime.era import TRACING, V03
from ..runtime.operations import rule
from ..runtime.switches import Function, replaces, switch_property
from ..runtime.tags import native, peek, shape_of, tensors_in
from ..tracing.recorder import relied

_EMPTY_SIZE = torch.Size([] if V03 else [0])
_numel = native.numel
KEEPS_SIZES = "an empty tensor keeps its dimensions today, so its size and rank are others; test numel()"
WAS_FALSE = "an empty tensor was false, and its truth raises today; test numel()"


def _old_shape(x: Tensor) -> Any:
    shape = shape_of(x)
    if 0 not in shape or x.is_sparse:
        return shape
    if (peek(x).today.empty_shape or shape) != _EMPTY_SIZE:
        relied("empty-test", KEEPS_SIZES)
    if not V03 and (peek(x).today.empty_shape or shape)[0]:
        relied("other-difference", "an empty tensor had length 0; today this one keeps its first dimension")
    return _EMPTY_SIZE


def _shape_attribute(x: Tensor) -> Any:
    if TRACING and peek(x).today.scalar:
        relied("scalar-rank", "the size was [1], and is empty today, as the tensor is 0-dim")
    return _old_shape(x)


switch_property(Tensor, "shape", _shape_attribute)


@rule("size")
def size(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    if _numel(x) or x.is_sparse:
        return modern(x, *args, **kwargs)
    if not args and not kwargs:
        return _old_shape(x)
    if V03:
        raise RuntimeError("invalid argument: dimension out of range of an empty tensor")
    return modern(x, *args, **kwargs)


@rule("dim", "ndimension")
def rank(modern: Function, x: Tensor) -> Any:
    if _numel(x) or x.is_sparse:
        return modern(x)
    if len(peek(x).today.empty_shape or shape_of(x)) != len(_EMPTY_SIZE):
        relied("empty-test", KEEPS_SIZES)
    return len(_EMPTY_SIZE)


@replaces(Tensor, "__bool__", when=V03)
def empty_is_false(modern: Function, x: Tensor) -> Any:
    if _numel(x):
        return modern(x)
    relied("empty-test", WAS_FALSE)
    return False


def traced_truth_test(value: Any) -> None:
    if V03 and issubclass(type(value), Tensor) and not _numel(value):
        relied("empty-test", WAS_FALSE)


@rule("view", "reshape")
def view_of_empty(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    try:
        return modern(x, *args, **kwargs)
    except RuntimeError as error:
        if _numel(x) or "ambiguous" not in str(error):
            raise
    relied("empty-test", "an empty tensor could be viewed with a size of -1, which raises today")
    return modern(x, 0)


@rule("squeeze")
def squeeze_of_empty(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """This raised for a given dimension. It must not, since `nonzero().squeeze(1)` is the migrated spelling."""
    return modern(x, *args, **kwargs) if _numel(x) else modern(x)


@rule("cat")
def empty_cat(modern: Function, tensors: Any, *args: Any, **kwargs: Any) -> Any:
    """Empty pieces were skipped, so they did not promote the type either."""
    if isinstance(tensors, list | tuple) and tensors:
        filled = [piece for piece in tensors if not isinstance(piece, Tensor) or _numel(piece)]
        if not filled and "out" not in kwargs:
            return tensors[0].new_empty(0)
        if filled and {piece.dtype for piece in tensors_in(tensors)} != {piece.dtype for piece in tensors_in(filled)}:
            relied("empty-cat", "an empty part of another dtype was skipped, and decides the dtype today")
        tensors = filled or tensors
    return modern(tensors, *args, **kwargs)


def _refuse(message: str, error: type[Exception] = RuntimeError) -> Exception:
    relied("empty-raises", f"this raised for an empty tensor ({message}), and passes today")
    return error(message)


@rule("__getitem__", when=V03)
def empty_selection(modern: Function, x: Tensor, index: Any) -> Any:
    """Only a mask could select nothing."""
    result = modern(x, index)
    if type(index) is int or not isinstance(result, Tensor) or _numel(result):
        return result
    if any(part.dtype in (torch.uint8, torch.bool) for part in tensors_in([index])):
        return result
    if not _numel(x):
        raise _refuse("trying to index an empty tensor", IndexError)
    if any(not _numel(part) for part in tensors_in([index])):
        raise _refuse("the index is an empty tensor")
    raise _refuse("result of slicing is an empty tensor", ValueError)


@rule("mean", "var", "std", "median", "index_select", "unsqueeze", "transpose", "t", "sort", when=V03)
def needs_elements(modern: Function, *args: Any, **kwargs: Any) -> Any:
    result = modern(*args, **kwargs)
    if any(not _numel(operand) and not operand.is_sparse for operand in tensors_in(args)):
        raise _refuse("invalid argument: empty tensor")
    return result
