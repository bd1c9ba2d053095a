"""Describe a value for the trace, as old torch saw it."""

import functools
from typing import Any

import numpy as np
from torch import Tensor

from ...trace import Value
from .era import V03
from .tags import VOLATILE, kind_of, peek, requires_grad, shape_of

_SHORT_TUPLE = 8
_SAMPLE = 32  # elements taken from each end of a long sequence
_DEPTH = 2
_FLAGS = ("mask", "scalar", "noncontiguous", "requires_grad", "gpu")
_PLAIN = {int: Value("int"), float: Value("float"), bool: Value("bool"), type(None): Value("none")}


def describe(value: Any, depth: int = _DEPTH) -> Value:
    kind: Any = type(value)  # not `isinstance`, which would run a proxy's or a mock's own code
    if kind in _PLAIN:
        return _PLAIN[kind]
    if issubclass(kind, Tensor):
        return _tensor(value)
    if issubclass(kind, np.ndarray):
        return Value("ndarray", value.shape, _numpy_dtype(value.dtype))
    if issubclass(kind, list | tuple):
        return _sequence(value, depth)
    return _other(kind)


def _tensor(tensor: Tensor) -> Value:
    today = peek(tensor).today
    is_strided = bool(today.strides) or not (tensor.is_sparse or tensor.is_contiguous())
    flags = today.mask, today.scalar, is_strided, requires_grad(tensor), tensor.is_cuda
    return _tensor_value(kind_of(tensor), shape_of(tensor), tensor.dtype, flags)


@functools.lru_cache(maxsize=2**14)
def _tensor_value(kind: int, shape: tuple[int, ...], dtype: Any, flags: tuple[bool, ...]) -> Value:
    names = [name for name, holds in zip(_FLAGS, flags, strict=True) if holds] + ["volatile"] * (kind == VOLATILE)
    return Value(
        "variable" if V03 and kind else "tensor", tuple(shape), str(dtype).removeprefix("torch."), frozenset(names)
    )


def _sequence(sequence: Any, depth: int) -> Value:
    base: Any = list if isinstance(sequence, list) else tuple
    length = base.__len__(sequence)
    items = base.__getitem__(sequence, slice(_SAMPLE)) if depth else ()
    if depth and length > _SAMPLE:
        items += base.__getitem__(sequence, slice(-_SAMPLE, None))
    elements = [describe(item, depth - 1) for item in items]
    if base is list or length > _SHORT_TUPLE:
        merged: dict[Value, Value] = {}
        for element in set(elements):
            merged[element.outline()] = merged.get(element.outline(), element).merge(element)
        elements = [merged[outline] for outline in sorted(merged, key=_order)]
    name = None if type(sequence) is base else _other(sequence.__class__).type_name
    return Value(base.__name__, (length,), type_name=name, elements=tuple(elements))


@functools.lru_cache(maxsize=4096)
def _order(value: Value) -> str:
    return repr((value[:3], sorted(value.flags), value.type_name, [_order(element) for element in value.elements]))


@functools.cache
def _numpy_dtype(dtype: Any) -> str:
    return str(dtype.type.__name__.rstrip("_") if dtype.kind in "SUV" else dtype.name)  # a text dtype names a length


@functools.lru_cache(maxsize=4096)
def _other(kind: type) -> Value:
    if issubclass(kind, np.number | np.bool_):
        name = "bool" if kind is np.bool_ else "int" if issubclass(kind, np.integer) else "float"
        return Value(name, dtype=np.dtype(kind).name, type_name=f"numpy.{kind.__name__}")
    module = getattr(kind, "__module__", "builtins")
    if module.partition(".")[0] == __name__.partition(".")[0]:  # a stand-in of ours
        name = {"OldFunction": "function", "PackedSequence": "torch.nn.utils.rnn.PackedSequence"}.get(
            kind.__name__, "type"
        )
        return Value("other", type_name=name)
    return Value("other", type_name=kind.__qualname__ if module == "builtins" else f"{module}.{kind.__qualname__}")
