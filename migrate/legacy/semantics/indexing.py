"""Reading, writing and iterating over elements."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...trace import Value
from ..runtime.describe import describe
from ..runtime.era import TRACING, V03, V04
from ..runtime.operations import as_old, old_methods, removed, rule
from ..runtime.switches import Function, replaces
from ..runtime.tags import TENSOR, is_mask, kind_of, native, note_today, peek
from ..tracing.recorder import relied
from .arithmetic import wrapped
from .broadcasting import broadcast_shape, expanded_write, is_expanded, overlaps
from .masks import as_bool
from .reductions import as_number
from .shapes import writable_part

_BYTE = torch.uint8
ZERO_DIM = "this is 0-dim today, and cannot be indexed"


def _modern_index(index: Any, writing: bool) -> Any:
    if isinstance(index, Tensor):
        if index.dtype is not _BYTE:
            return index
        return as_bool(index) if writing else native.bool(index)  # reading through bytes only warns today
    if type(index) is tuple:
        return tuple([part if type(part) in (int, slice) else _modern_index(part, writing) for part in index])
    if isinstance(index, np.ndarray) and index.dtype == np.uint8:
        relied("bool-list-index", "an array of bytes was read as positions, and is a mask today")
        return index.astype(np.int64)
    if isinstance(index, list) and index and all(isinstance(item, bool) for item in index):
        relied("bool-list-index", "a list of bools was read as the positions 0 and 1, and is a mask today")
        return [int(item) for item in index]
    return index


def _is_bytes(index: Any) -> bool:
    return isinstance(index, Tensor) and index.dtype is _BYTE


@rule("__getitem__")
def read(modern: Function, x: Tensor, index: Any) -> Any:
    if type(index) is int:
        if x.ndim == 0 and index == 0:
            relied("scalar-subscript", ZERO_DIM)
            return x.view(()) if V04 or kind_of(x) else x.item()
        if TRACING and peek(x).today.scalar:
            relied("scalar-subscript", ZERO_DIM)
            return modern(x, index) if kind_of(x) else modern(x, index).item()
    elif type(index) is not slice:
        if V03 and _is_bytes(index) and index.shape != x.shape:
            x, index = mask_shape(x, index)
        index = _modern_index(index, writing=False)
    result = modern(x, index)
    return as_number(result) if V03 and result.ndim == 0 and not kind_of(x) else result


def mask_shape(x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """A 0.3 mask picked elements, never rows: by broadcasting for a Variable, else by element count."""
    shape = broadcast_shape(x, mask) if kind_of(x) else None
    if shape is not None:
        relied("mask-shape", "the mask was broadcast and picked elements; today it picks rows, or raises")
        return x.expand(shape), mask.expand(shape)
    if mask.numel() == x.numel():
        relied("mask-shape", "the mask matched only by its number of elements, which raises today")
        return x, mask.reshape(x.shape)
    return x, mask


@rule("__setitem__")
def write(modern: Function, x: Tensor, index: Any, value: Any) -> None:
    if isinstance(index, Tensor) and TRACING and index.numel() and index.data_ptr() == x.data_ptr():
        relied("overlapping-write", "the index shares memory with the tensor that is written, which raises today")
    by_element = V03 and _is_bytes(index)
    if type(index) not in (int, slice):
        index = _modern_index(index, writing=True)
    if by_element:
        index, value = _masked_assignment(x, index, value)
    if not isinstance(value, Tensor):
        modern(x, index, wrapped(value, x.dtype))
        return
    try:
        modern(x, index, value)
        return
    except (RuntimeError, IndexError) as error:
        region = x[index]
        if overlaps(error):
            relied("overlapping-write", "the value shares memory with its place, which raises today")
            value = value.clone()
        elif is_expanded(error):
            expanded_write(native.copy_, region, value)
            return
        elif region.shape != value.shape and region.numel() == value.numel() and (V03 or not value.numel()):
            relied("assignment-shape", "the value matches its place only by the number of elements, which raises today")
            value = value.reshape(region.shape)
        else:
            raise
    write(modern, x, index, value)


def _masked_assignment(x: Tensor, mask: Tensor, value: Any) -> tuple[Tensor, Any]:
    """Values were taken in order, whatever their shape, and those left over were ignored."""
    if mask.shape != x.shape:
        if kind_of(x) and broadcast_shape(x, mask) == x.shape:
            mask = mask.expand_as(x)
        elif mask.numel() == x.numel():
            mask = mask.reshape(x.shape)
        else:
            return mask, value
        relied(
            "mask-shape",
            "the mask has another shape than the tensor, and picked elements; today it picks rows, or raises",
        )
    if isinstance(value, Tensor) and value.numel() > 1 and value.numel() >= (count := int(mask.sum())):
        if value.numel() > count:
            relied("masked-assignment", "there are more values than the mask picks, which raises today")
        elif value.shape[-1] != count:
            relied(
                "assignment-shape", "the values were taken in order whatever their shape, and must be a vector today"
            )
        value = value.reshape(-1)[:count]
    return mask, value


@removed("index", difference="index-method", when=V03)
def index_method(x: Tensor, index: Any) -> Any:
    return x[_modern_index(index, writing=False)]


@replaces(Tensor, "__iter__")
def iterate(modern: Function, x: Tensor) -> Iterator[Any]:
    if x.ndim == 0:
        return modern(x)  # type: ignore[no-any-return]
    if peek(x).today.scalar:
        relied("scalar-rank", "this had shape [1], and is 0-dim today, so it cannot be iterated over")
    if V03 and x.ndim == 1 and not kind_of(x):
        if x.numel():
            relied("tensor-number", "iterating over this vector gave Python numbers, and gives 0-dim tensors today")
        return (native.__getitem__(x, index).item() for index in range(len(x)))
    return (_row(x, index) for index in range(len(x)))


def _row(x: Tensor, index: int) -> Any:
    row = writable_part(native.select(x, 0, index))
    if TRACING and is_mask(x):
        note_today(row, mask=True)
    return as_old(row, kind_of(x) if V03 else TENSOR)


def traced_iteration(iterable: Any) -> Value | None:
    """Note what iterating will rely on, and describe the elements."""
    if not issubclass(type(iterable), Tensor):
        return None
    first = next(iterate(Tensor.__iter__, iterable), None)
    return None if first is None else describe(first)


@replaces(Tensor, "__reversed__")
def reverse(modern: Function, x: Tensor) -> Any:
    return reversed(list(iterate(Tensor.__iter__, x))) if V03 else modern(x)


@replaces(Tensor, "__contains__")
def contains(modern: Function, x: Tensor, element: Any) -> Any:
    return modern(x, element) if V03 else bool(old_methods["__eq__"](x, element).any())


@replaces(Tensor, "__index__", when=V03)
def one_element_as_array_index(modern: Function, x: Tensor) -> Any:
    """NumPy took a Tensor of one element as an array of positions, and kept the dimension."""
    if x.ndim and not kind_of(x) and not peek(x).today.scalar:
        if x.numel() == 1:
            relied(
                "element-as-index",
                "a Tensor of one element was an array of positions to NumPy, and is a single position today",
            )
        raise TypeError("a Tensor cannot be interpreted as an integer")
    return modern(x)
