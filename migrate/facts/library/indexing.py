"""Subscripts and iteration, for tensors, arrays and Python's containers."""

import ast

from migrate.facts import shapes
from migrate.facts.heap import Box
from migrate.facts.library.derive import CONTENT, combined, derived, nested, single, view
from migrate.facts.state import State
from migrate.facts.values import (
    ANYTHING,
    INT,
    INTEGRAL,
    NOTHING,
    STR,
    Dim,
    DType,
    Fact,
    Kind,
    Mark,
    Shape,
    Value,
    fact,
    join,
    tuple_of,
)

SLICE = "builtins.slice"
ELLIPSIS = Value(Kind.OBJECT, const="builtins.Ellipsis")
LAYER_CONTAINERS = ("torch.nn.Sequential", "torch.nn.ModuleList", "torch.nn.ParameterList")


def is_slice(index: Value) -> bool:
    return index.kind is Kind.OBJECT and index.const == SLICE


def subscript(state: State, node: ast.AST, base: Value, index: Fact) -> Value | Fact:
    if base.kind in (Kind.TENSOR, Kind.ARRAY):
        return (index or ANYTHING).map(lambda one: _tensor_subscript(state, base, one))
    if base.kind is Kind.DICT:
        return state.slot(base, index.const)
    if base.is_sequence or (base.kind is Kind.OBJECT and base.const in LAYER_CONTAINERS):
        return _sequence_subscript(state, node, base, index)
    if base.kind is Kind.STR:
        return STR
    if base.kind in (Kind.NONE, Kind.NUMBER):
        return NOTHING
    return _part_of_unknown(base)


def element(state: State, iterable: Value) -> Value | Fact:
    """What a loop over `iterable` yields."""
    if iterable.kind in (Kind.TENSOR, Kind.ARRAY):
        rows = fact(_tensor_subscript(state, iterable, INT))
        return rows.map(lambda row: row.marked(Mark.SPLIT) if row.is_tensor else row)
    if iterable.kind is Kind.DICT:
        return state.keys(iterable)
    if iterable.is_sequence or (iterable.kind is Kind.OBJECT and isinstance(iterable.ref, Box)):
        return state.contents(iterable)
    if iterable.kind is Kind.STR:
        return STR
    return NOTHING if iterable.kind in (Kind.NONE, Kind.NUMBER) else _part_of_unknown(iterable)


def _part_of_unknown(whole: Value) -> Value:
    if not whole.is_unknown:
        return Value(Kind.UNKNOWN)
    return whole.but(shape=None)


def _sequence_subscript(state: State, node: ast.AST, base: Value, index: Fact) -> Value | Fact:
    items = state.items(base)
    if is_slice(index.one):
        bounds = _bounds(index.one)
        if items is not None and bounds is not None:
            chosen = items[bounds]
            return (
                tuple_of(chosen) if base.kind is Kind.TUPLE else state.literal((node, base.ref, bounds.start), chosen)
            )
        return state.collection((node, "slice"), state.contents(base), Kind.LIST)
    position = index.const
    if items is not None and type(position) is int:
        return items[position] if -len(items) <= position < len(items) else NOTHING
    return state.contents(base)


def _bounds(index: Value) -> slice | None:
    parts = [part.one for part in index.items or ()]
    if not all(part.kind is Kind.NONE or type(part.const) is int for part in parts) or parts[2].const == 0:
        return None
    return slice(*(part.const for part in parts))


def _sliced(length: Dim, index: Value) -> Dim:
    bounds = _bounds(index)
    if bounds is None:
        return None
    if length is not None:
        return len(range(length)[bounds])
    start, stop = bounds.start or 0, bounds.stop
    return 1 if (stop is not None and stop - start == 1) or (start, stop) == (-1, None) else None


def _tensor_subscript(state: State, base: Value, index: Value) -> Value | Fact:
    if index.selects and base.is_tensor and state.has_variables:
        return combined(derived(base, (None,), keep=CONTENT, add=Mark.SELECTED), index)
    parts = [item.one for item in index.items] if index.kind is Kind.TUPLE and index.items is not None else [index]
    if base.is_tensor and base.shape == () and all(part.is_number for part in parts):
        return base.marked(drop=Mark.GPU)  # 0.4 let `[0]` through, and the port takes the number
    marks = 0
    for part in parts:
        if part.selects or (part.kind in (Kind.TENSOR, Kind.ARRAY) and part.has(Mark.SELECTED)):
            marks |= Mark.SELECTED
        if is_slice(part) and part.items and part.items[1].all(lambda stop: stop.has(Mark.COUNTED)):
            marks |= Mark.COUNTED
    shape = _indexed_shape(state, base.shape, parts)
    if shape == ():
        return single(state, base, add=base.marks & Mark.NON_NEGATIVE)
    copies = any(part.kind in (Kind.TENSOR, Kind.ARRAY, Kind.LIST) for part in parts)
    result = (
        derived(base, shape, keep=Mark.NON_NEGATIVE | Mark.RELAID, add=marks) if copies else view(base, shape, marks)
    )
    if shape == (1,) and copies and all(part.is_number or part.is_zero_dim for part in parts):
        return result.marked(Mark.SCALAR)
    could_be_element = shape is None and all(part.is_number or part.is_unknown for part in parts)
    gives_numbers = base.kind is Kind.ARRAY or (state.has_variables and not base.has(Mark.VARIABLE))
    if could_be_element and gives_numbers and (base.rank is None or base.rank == len(parts)):
        return join(result, Value(Kind.NUMBER, DType.LONG if base.dtype in INTEGRAL else base.dtype))
    return result


def _indexed_shape(state: State, shape: Shape | None, parts: list[Value]) -> Shape | None:
    if shape is None:
        return None
    steps = [nested(state, part) if part.is_sequence else part for part in parts]
    used = [_dims_used(step) for step in steps]
    if None in used or (left_over := len(shape) - sum(count or 0 for count in used)) < 0:
        return None
    result: list[Dim] = []
    picked: Shape | None = ()
    picked_at: list[int] = []
    at = 0
    for step, count in zip(steps, used, strict=True):
        if step == ELLIPSIS:
            result += shape[at : at + left_over]
            at += left_over
        elif step.kind is Kind.NONE:
            result.append(1)
        elif is_slice(step):
            result.append(_sliced(shape[at], step))
        elif not step.is_number and step.shape != ():
            picked = shapes.broadcast(picked, (None,) if step.dtype in (DType.MASK, DType.BYTE) else step.shape)
            picked_at.append(len(result))
        at += count or 0
    if picked is None:
        return None
    result += shape[at:]
    place = picked_at[0] if len(set(picked_at)) == 1 else 0
    return (*result[:place], *picked, *result[place:])


def _dims_used(step: Value) -> int | None:
    if step.kind is Kind.NONE or step == ELLIPSIS:
        return 0
    if step.is_number or is_slice(step):
        return 1
    if step.kind in (Kind.TENSOR, Kind.ARRAY) and step.dtype is not None:
        return step.rank if step.dtype in (DType.MASK, DType.BYTE) else 1
    return None
