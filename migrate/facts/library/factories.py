"""Functions in the `torch` namespace that make tensors, and the `new` methods."""

from migrate.facts import shapes
from migrate.facts.library import devices, dtypes, indexing, operators, tensors
from migrate.facts.library.derive import (
    HISTORY,
    VOLATILE,
    as_tensor,
    combined,
    combined_with,
    derived,
    dims,
    given_dims,
    nested,
    relaid,
)
from migrate.facts.state import Call
from migrate.facts.values import (
    BOOL,
    NONE,
    NOTHING,
    TENSOR,
    UNKNOWN,
    DType,
    Fact,
    Kind,
    Mark,
    Shape,
    Value,
    fact,
    join,
)
from migrate.release import Release

NEW = Mark.PLAIN | Mark.FRESH


def call_function(name: str, call: Call) -> Value | Fact:
    """`torch.NAME(...)`."""
    if name.endswith("Tensor"):
        return construct(dtypes.spelled(f"torch.{name}"), call)
    if name in ("zeros", "ones", "rand", "randn", "empty"):
        return made(call, given_dims(call), DType.FLOAT, 0 if name in ("randn", "empty") else Mark.NON_NEGATIVE)
    if name == "full":
        return made(call, dims(call.state, call.arg(0, "size")), DType.FLOAT)
    if name == "randint":
        return made(call, dims(call.state, call.keywords.get("size") or call.arg(len(call.args) - 1)), DType.FLOAT)
    if name in ("arange", "range", "linspace", "logspace", "randperm"):
        return _sequence(name, call)
    if name == "eye":
        return made(call, (None, None), DType.FLOAT)
    if name in ("tensor", "as_tensor", "from_numpy"):
        return call.arg(0, "data").map(lambda data: _from_data(call, data))
    if name.endswith("_like"):
        return call.arg(0).map(lambda like: _like(call, as_tensor(like), like.shape))
    if name in ("cat", "stack", "hstack", "vstack"):
        return call.arg(0, "seq", "tensors", "sequence").map(lambda parts: _joined(name, call, parts))
    if name == "atleast_1d" and call.arg(0).all(lambda parts: parts.is_sequence):
        parts = call.arg(0).map(call.state.contents).map(as_tensor)
        return call.state.collection(call.node, parts.map(lambda part: _as_method(name, part, call)))
    if name == "where":
        return operators.binary(call.state, call.node, "max", call.arg(1).map(as_tensor), call.arg(2).map(as_tensor))
    if name in ("is_tensor", "cuda.is_available"):
        return BOOL
    if name == "Size":
        return call.arg(0)
    if name == "normal":
        return combined(Value(Kind.TENSOR, DType.FLOAT), call.arg(0).one)
    if name == "device":
        return Value(Kind.OBJECT, const=devices.DEVICE, marks=devices.named_by(call.arg(0)))
    if name in tensors.METHODS and call.args:
        return call.arg(0).map(lambda first: _as_method(name, first, call))
    return UNKNOWN


def _as_method(name: str, first: Value, call: Call) -> Value | Fact:
    if first.is_number and name in ("pow", "mul", "add"):
        return operators.binary(call.state, call.node, name, fact(first), call.arg(1).map(as_tensor))
    if not (first.is_tensor or first.is_unknown):
        return NOTHING
    rest = [call.arg(1).map(as_tensor)] if name in ("max", "min") and _is_tensor_pair(call) else call.args[1:]
    return tensors.call_method(name, as_tensor(first), call.with_args(rest))


def _is_tensor_pair(call: Call) -> bool:
    return len(call.args) == 2 and call.arg(1).any(lambda value: value.is_tensor)


def made(call: Call, shape: Shape | None, dtype: DType | None, marks: int = 0) -> Value:
    if "dtype" in call.keywords:
        dtype = dtypes.named_by(call.keywords["dtype"])
    elif "out" in call.keywords:
        dtype = call.keywords["out"].one.dtype
    place = call.keywords.get("device") or call.keywords.get("out")
    marks |= NEW | (devices.named_by(place) if place else Mark.CPU)
    if call.const(None, "requires_grad"):
        marks = marks & ~Mark.PLAIN | Mark.VARIABLE | Mark.GRAD
    if shape == () and call.state.has_variables:
        shape, marks = (1,), marks | Mark.SCALAR
    return Value(Kind.TENSOR, dtype, shape, marks, origins=frozenset([call.node] if dtype is DType.BYTE else []))


def construct(dtype: DType | None, call: Call) -> Value | Fact:
    """`FloatTensor(2, 3)`, `FloatTensor([[1, 2]])` and `FloatTensor(x.size())`."""
    if len(call.args) != 1 or call.more_args:
        return made(call, given_dims(call) if call.args else None, dtype)

    def from_one(given: Value) -> Value:
        if given.is_number:
            return made(call, given_dims(call), dtype)
        if given.kind is Kind.TUPLE:  # a torch.Size holds sizes, a plain tuple holds data
            return made(call, dims(call.state, fact(given)) if _is_size_call(call) else None, dtype)
        data = nested(call.state, given)
        return made(call, data.shape or None, dtype, data.marks)

    return call.args[0].map(from_one)


def _is_size_call(call: Call) -> bool:
    argument = getattr(call.node, "args", [None])[0]
    return getattr(getattr(argument, "func", argument), "attr", None) in ("size", "shape", "Size")


def _sequence(name: str, call: Call) -> Value:
    bounds = [arg.const for arg in call.args]
    whole = [int(bound) for bound in bounds if isinstance(bound, int | float) and bound % 1 == 0]
    known = name in ("arange", "randperm") and whole == bounds and 0 < len(whole) <= 3 and 0 not in whole[2:]
    length = len(range(*whole)) if known and all(abs(bound) < 2**40 for bound in whole) else None
    dtype: DType | None = DType.LONG if name == "randperm" else DType.FLOAT
    if name == "arange" and call.state.release is Release.V0_4_1:
        given = {arg.one.dtype for arg in call.args}
        dtype = DType.FLOAT if DType.FLOAT in given else None if None in given else DType.LONG
    rises_from_zero = len(call.args) == 1 or (len(call.args) == 2 and call.args[0].one.has(Mark.NON_NEGATIVE))
    return made(call, (length,), dtype, Mark.NON_NEGATIVE if rises_from_zero else 0)


def _from_data(call: Call, given: Value) -> Value:
    data = nested(call.state, given)
    result = made(call, data.shape, data.dtype, data.marks | given.marks & Mark.COUNTED)
    return _beside(call, result, given) if given.is_tensor else result


def _beside(call: Call, new: Value, other: Value) -> Value:
    return new if "device" in call.keywords else devices.placed(new, other.marks & Mark.DEVICE)


def _like(call: Call, like: Value, shape: Shape | None) -> Value:
    # A mask's own kind is made as bytes by the `mask-as-type` codemod.
    result = _beside(call, made(call, shape, DType.BYTE if like.is_mask else like.dtype, relaid(like)), like)
    if result.has(Mark.GRAD):
        return result
    scalar = like.marks & Mark.SCALAR if shape == like.shape else 0
    return result.marked(like.marks & (Mark.VARIABLE | Mark.PLAIN) | scalar, drop=Mark.PLAIN)


@tensors.method("new new_zeros new_ones new_empty new_full new_tensor")
def _new(name: str, like: Value, call: Call) -> Value | Fact:
    if name == "new":
        return fact(construct(None, call)).map(lambda new: _like(call, like, new.shape).marked(drop=Mark.SCALAR))
    if name == "new_tensor":
        return _like(call, like, nested(call.state, call.arg(0).one).shape)
    return _like(call, like, dims(call.state, call.arg(0, "size")) if name == "new_full" else given_dims(call))


def _joined(name: str, call: Call, parts: Value) -> Value:
    state = call.state
    elements = fact(indexing.element(state, parts)).map(as_tensor).where(lambda part: part.is_tensor) or fact(TENSOR)
    # All parts had one rank and one dtype, so any that is known speaks for the rest.
    ranked = elements.where(lambda part: part.shape is not None) or elements
    common, dim = ranked.one, call.const(1, "dim", 0)
    dtype = elements.where(lambda part: part.dtype is not None).one.dtype
    if name == "stack":
        shape = shapes.inserted(common.shape, dim, state.length(parts) if parts.is_sequence else None)
    elif name == "vstack":
        shape = (None, 1) if common.is_zero_dim else None
    else:
        shape = (None,) if common.shape == () else shapes.resized(common.shape, dim, None)
    marks = relaid(*elements) | (Mark.NON_NEGATIVE if elements.all(lambda part: part.has(Mark.NON_NEGATIVE)) else 0)
    result = derived(common, shape, add=marks).but(dtype=dtype)
    items = state.items(parts) if parts.is_sequence else None
    return combined_with(result, (item.map(as_tensor) for item in items) if items else [elements])


def wrap(call: Call) -> Fact:
    """`Variable(data, requires_grad=, volatile=)`."""
    marks = Mark.VARIABLE
    if (requires_grad := call.get(1, "requires_grad")) is not None and requires_grad.const is not False:
        marks |= Mark.GRAD
    flag = call.keywords.get("volatile", fact(NONE))
    keywords = getattr(call.node, "keywords", ()) if call.keywords else ()
    if any(getattr(keyword.value, "attr", "") == "volatile" for keyword in keywords):
        flag = fact(NONE)  # as volatile as another Variable, which the gradient mode takes care of

    def wrapped(data: Value) -> Fact:
        tensor = as_tensor(data if data.is_tensor or data.is_unknown else UNKNOWN).marked(marks, drop=HISTORY)
        return join(*(with_volatility(call, tensor, setting) for setting in flag))

    return call.arg(0, "data").map(wrapped)


def with_volatility(call: Call, variable: Value, flag: Value) -> Value:
    variable = variable.marked(drop=VOLATILE)
    if not call.state.has_variables or flag.kind is Kind.NONE or (flag.is_number and flag.const == 0):
        return variable
    mark = Mark.VOLATILE if flag.is_number and flag.const else Mark.VOLATILE_IF
    return variable.marked(mark).but(origins=variable.origins | {call.node})
