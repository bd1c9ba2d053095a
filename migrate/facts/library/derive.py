"""The ways in which one tensor or array comes from others."""

from collections.abc import Iterable

from migrate.facts import shapes
from migrate.facts.state import Call, State
from migrate.facts.values import (
    INTEGRAL,
    DType,
    Fact,
    Kind,
    Mark,
    Shape,
    Value,
    join,
)

VOLATILE = Mark.VOLATILE | Mark.VOLATILE_IF
FLAVOUR = Mark.VARIABLE | Mark.PLAIN | VOLATILE
HISTORY = FLAVOUR | Mark.GRAD | Mark.GRADIENT
LAYOUT = Mark.PERMUTED | Mark.RELAID | Mark.EXPANDED
CONTENT = Mark.NON_NEGATIVE | Mark.SELECTED | Mark.SATURATING


def as_tensor(value: Value) -> Value:
    """`value`, now that it was used as only a tensor can be."""
    return value.but(kind=Kind.TENSOR) if value.is_unknown else value


def derived(source: Value, shape: Shape | None, dtype: DType | None = None, keep: int = 0, add: int = 0) -> Value:
    """A new tensor with the history of `source`, and those of its other marks that are in `keep`."""
    dtype = dtype or source.dtype
    marks = source.marks & (HISTORY | Mark.DEVICE | keep) | add
    if dtype in INTEGRAL:
        marks &= ~Mark.GRAD
    traced = marks & VOLATILE or (dtype is DType.BYTE and source.dtype is DType.BYTE)
    return Value(source.kind, dtype, shape, marks, origins=source.origins if traced else frozenset())


def view(source: Value, shape: Shape | None, add: int = 0) -> Value:
    return derived(source, shape, keep=CONTENT | LAYOUT | Mark.SPLIT | Mark.FRESH, add=add)


def relaid(*sources: Value) -> int:
    """Results used to be contiguous. Today they take the layout of their inputs."""
    return Mark.RELAID if any(source.has(Mark.PERMUTED | Mark.RELAID) for source in sources) else 0


def elementwise(source: Value, dtype: DType | None = None, keep: int = 0, add: int = 0) -> Value:
    return derived(source, source.shape, dtype, keep | Mark.SCALAR | Mark.SELECTED, add | relaid(source))


def combined(first: Value, *others: Value) -> Value:
    """`first` with the history of `others` too. In 0.3 all were Variables or none."""
    marks, origins = first.marks, first.origins
    passed_on = HISTORY if marks & Mark.CPU else HISTORY | Mark.GPU
    for other in others:
        marks |= other.marks & passed_on
        if other.has(VOLATILE):
            origins |= other.origins
    if marks & Mark.VARIABLE:
        marks &= ~Mark.PLAIN
    if marks & Mark.VOLATILE:
        marks &= ~(Mark.VOLATILE_IF | Mark.GRAD)
    return first.but(marks=marks, origins=origins)


def combined_with(first: Value, operands: Iterable[Fact]) -> Value:
    """`combined`, where each operand is one of several alternatives. It must be volatile only if an operand must."""
    operands = list(operands)
    values = [value for operand in operands for value in operand]
    if any(operand.all(lambda value: value.has(Mark.VOLATILE)) for operand in operands):
        return combined(first, *values)
    return combined(first, *(v.marked(Mark.VOLATILE_IF, drop=Mark.VOLATILE) if v.has(VOLATILE) else v for v in values))


def zero_dim(state: State, source: Value, dtype: DType | None = None, add: int = 0) -> Value:
    """One number in a tensor: of shape [1] in 0.3, 0-dim since."""
    if state.has_variables:
        return derived(source, (1,), dtype, add=add | Mark.SCALAR)
    return derived(source, (), dtype, add=add)


def single(state: State, source: Value, dtype: DType | None = None, add: int = 0) -> Value | Fact:
    """An element or a full reduction. A bare 0.3 Tensor gave a Python number."""
    dtype = dtype or source.dtype
    number = Value(Kind.NUMBER, DType.LONG if dtype in INTEGRAL else dtype, marks=add & Mark.NON_NEGATIVE)
    if source.kind is Kind.ARRAY:
        return number
    if not state.has_variables or source.has(Mark.VARIABLE):
        return zero_dim(state, source, dtype, add)
    number = number.marked(Mark.SCALAR | source.marks & Mark.GPU)
    return number if source.has(Mark.PLAIN) else join(number, zero_dim(state, source, dtype, add))


def broadcast(left: Value, right: Value, dtype: DType | None) -> Value:
    """A pointwise result of two tensors."""
    both = left.marks & right.marks
    marks = both & Mark.SCALAR | (left.marks | right.marks) & Mark.SELECTED | relaid(left, right)
    result = derived(left, shapes.broadcast(left.shape, right.shape), add=marks)
    return combined(result.but(dtype=dtype), right)


def dims(state: State, sizes: Fact) -> Shape | None:
    """A tuple, list or `torch.Size` of sizes, or one size, as a shape."""
    value = sizes.one
    if value.is_number or value.is_zero_dim:
        return (_dim(sizes),)
    items = state.items(value) if value.is_sequence else None
    return None if items is None else tuple(map(_dim, items))


def given_dims(call: Call, start: int = 0) -> Shape | None:
    """The sizes of `view(2, 3)`, `view((2, 3))` or `zeros(size=(2, 3))`."""
    sizes = call.args[start:]
    if call.more_args:
        return None
    if len(sizes) > 1:
        return tuple(map(_dim, sizes))
    return dims(call.state, sizes[0] if sizes else call.arg(None, "size", "shape", "sizes"))


def _dim(size: Fact) -> int | None:
    return size.const if type(size.const) is int else None


def nested(state: State, data: Value, depth: int = 0) -> Value:
    """Nested lists, numbers or arrays as one array: its shape and dtype."""
    if data.is_number:
        return Value(Kind.ARRAY, data.dtype, (), data.marks & Mark.NON_NEGATIVE)
    if data.kind in (Kind.ARRAY, Kind.TENSOR):
        return Value(Kind.ARRAY, data.dtype, () if data.is_zero_dim else data.shape, data.marks & Mark.NON_NEGATIVE)
    if not data.is_sequence or depth > 4:
        return Value(Kind.ARRAY)
    if state.length(data) == 0:
        return Value(Kind.ARRAY, DType.FLOAT, (0,))
    rows = Fact(nested(state, element, depth + 1) for element in state.contents(data))
    row, dtypes = rows.one, {row.dtype for row in rows}
    dtype = DType.FLOAT if DType.FLOAT in dtypes else row.dtype
    return Value(Kind.ARRAY, dtype, shapes.inserted(row.shape, 0, state.length(data)), row.marks)
