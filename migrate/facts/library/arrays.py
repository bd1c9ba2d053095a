"""NumPy, as far as it tells the shape and dtype of what becomes a tensor."""

from migrate.facts import shapes
from migrate.facts.library import dtypes, indexing, tensors
from migrate.facts.library.derive import dims, given_dims, nested
from migrate.facts.state import Call, State
from migrate.facts.values import ARRAY, COUNT, UNKNOWN, DType, Fact, Kind, Mark, Shape, Value, fact

RANDOM_STATE = "numpy.random.RandomState"
# Where each random function takes its size.
SIZE_POSITIONS = {
    "uniform": 2, "normal": 2, "randint": 2, "binomial": 2, "random": 0, "random_sample": 0, "standard_normal": 0,
}  # fmt: skip
LIKE_TENSORS = frozenset(
    """reshape astype sum mean std var max min prod argmax argmin argsort squeeze flatten ravel transpose clip abs
    exp log sqrt sin cos tanh floor ceil round cumsum tolist item dot
    """.split()  # noqa: SIM905
)


def call_function(name: str, call: Call) -> Value | Fact:
    """`numpy.NAME(...)`."""
    state = call.state
    if name == "random.RandomState":
        return Value(Kind.OBJECT, const=RANDOM_STATE)
    if name.startswith("random."):
        return draw(name.removeprefix("random."), call)
    if name in ("array", "asarray", "ascontiguousarray", "copy"):
        return call.arg(0).map(lambda data: _typed(call, nested(state, data), 1))
    if name in ("zeros", "ones", "empty"):
        return _typed(call, Value(Kind.ARRAY, DType.FLOAT, dims(state, call.arg(0, "shape"))), 1)
    if name == "arange":
        integers = all(arg.one.dtype is DType.LONG for arg in call.args)
        return _typed(call, Value(Kind.ARRAY, DType.LONG if integers else None, (None,)), None)
    if name in ("linspace", "fromfile", "frombuffer", "eye"):
        return _typed(call, Value(Kind.ARRAY, DType.FLOAT, (None,) * (2 if name == "eye" else 1)), None)
    if name in ("stack", "concatenate", "vstack", "hstack"):
        part = nested(state, fact(indexing.element(state, call.arg(0).one)).one)
        shape = shapes.inserted(part.shape, None, None) if name == "stack" else part.shape
        return Value(Kind.ARRAY, part.dtype, None if name == "vstack" else shapes.blurred(shape))
    if name == "expand_dims":
        array = nested(state, call.arg(0).one)
        return array.but(shape=shapes.inserted(array.shape, call.const(1, "axis"), 1))
    if name in LIKE_TENSORS and call.args:
        first = call.args[0].one
        if first.is_number:
            return Value(Kind.NUMBER)
        if not first.is_tensor and not (first.is_unknown and len(call.args) == 1):
            return call_method(name, nested(state, first), call.with_args(call.args[1:]))
    return ARRAY if name.endswith("_like") or name in ("unique", "triu", "tril", "tile", "load", "pad") else UNKNOWN


def _typed(call: Call, array: Value, position: int | None) -> Value:
    given = call.get(position, "dtype")
    return array if given is None else array.but(dtype=dtypes.named_by(given))


def draw(name: str, call: Call) -> Value:
    """A function of `numpy.random`, or the method of a `RandomState`."""
    shape: Shape | None
    if name in ("rand", "randn"):
        shape = given_dims(call) if call.args or call.more_args else ()
    elif name in SIZE_POSITIONS:
        size = call.get(SIZE_POSITIONS[name], "size")
        shape = () if size is None else dims(call.state, size)
    elif name == "permutation" and call.arg(0).one.is_number:
        shape = dims(call.state, call.arg(0))
    else:
        return UNKNOWN
    whole = name in ("randint", "binomial", "permutation")
    marks = call.arg(0).one.marks & Mark.NON_NEGATIVE if whole else 0
    dtype = DType.LONG if whole else DType.FLOAT
    return Value(Kind.NUMBER, dtype, marks=marks) if shape == () else Value(Kind.ARRAY, dtype, shape, marks)


def call_method(name: str, array: Value, call: Call) -> Value | Fact:
    if name == "copy":
        return array
    return tensors.call_method(name, array, call) if name in LIKE_TENSORS else UNKNOWN


def attribute(state: State, array: Value, name: str) -> Value:
    if name == "shape":
        return tensors.size_of(state, array)
    if name == "T":
        return array.but(shape=array.shape and array.shape[::-1], marks=Mark.PERMUTED)
    if name == "data":
        return Value(Kind.OBJECT, const="builtins.memoryview")
    return COUNT.marked(Mark.COUNTED) if name in ("size", "ndim") else UNKNOWN
