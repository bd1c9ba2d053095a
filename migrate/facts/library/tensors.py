"""Tensor methods and attributes. `torch.f(x, ...)` is treated as `x.f(...)`."""

from collections.abc import Callable

from migrate.facts import shapes
from migrate.facts.library import devices, dtypes, indexing, linear, operators
from migrate.facts.library.derive import (
    CONTENT,
    HISTORY,
    LAYOUT,
    VOLATILE,
    as_tensor,
    combined,
    derived,
    dims,
    elementwise,
    given_dims,
    relaid,
    single,
    view,
    zero_dim,
)
from migrate.facts.state import Call, State
from migrate.facts.values import (
    ANYTHING,
    BOOL,
    COUNT,
    INTEGRAL,
    NONE,
    UNKNOWN,
    DType,
    Fact,
    Kind,
    Mark,
    Shape,
    Value,
    constant,
    fact,
    join,
    size,
    tuple_of,
)

Method = Callable[[str, Value, Call], Value | Fact]
METHODS: dict[str, Method] = {}

# Methods that NumPy, pandas and Python's own types lack: whatever has one is a tensor.
TORCH_ONLY = frozenset(
    """unsqueeze view_as expand_as type_as contiguous permute narrow topk masked_fill masked_select masked_scatter
    index_select gather long float double half byte bool detach numel nelement dim ndimension mm bmm mv t expand chunk
    clamp sigmoid log_softmax softmax scatter_ fill_ zero_ copy_ resize_ resize_as_ new new_zeros new_ones new_full
    new_tensor numpy unfold uniform_ normal_ bernoulli_ add_ sub_ mul_ div_ clamp_ masked_fill_ index_copy_
    index_add_ index_fill_ unsqueeze_ squeeze_ multinomial requires_grad_ view size eq ne gt ge lt le pow
    """.split()  # noqa: SIM905
)


def method(names: str) -> Callable[[Method], Method]:
    def register(handler: Method) -> Method:
        METHODS.update(dict.fromkeys(names.split(), handler))
        return handler

    return register


def call_method(name: str, tensor: Value, call: Call) -> Value | Fact:
    if handler := METHODS.get(name):
        return handler(name, tensor, call)
    if name.endswith("_") and not name.endswith("__"):
        if name in RESHAPES_IN_PLACE:
            return METHODS[name[:-1]](name[:-1], tensor, call)
        return tensor.marked(drop=Mark.NON_NEGATIVE)
    return UNKNOWN


RESHAPES_IN_PLACE = frozenset({"squeeze_", "unsqueeze_", "t_", "transpose_", "resize_", "resize_as_", "set_"})


def attribute(state: State, tensor: Value, name: str) -> Value | Fact:
    if name == "data":
        return tensor.marked(Mark.PLAIN, drop=HISTORY)
    if name == "shape":
        return size_of(state, tensor)
    if name in ("grad", "_grad"):
        kept = tensor.marks & (Mark.SCALAR | Mark.DEVICE)
        return Value(Kind.TENSOR, DType.FLOAT, tensor.shape, Mark.VARIABLE | Mark.GRADIENT | kept)
    if name == "device" and tensor.has(Mark.DEVICE):
        return Value(Kind.OBJECT, const=devices.DEVICE, marks=tensor.marks & Mark.DEVICE)
    if name in ("requires_grad", "volatile", "is_cuda"):
        return BOOL
    return Value(Kind.OBJECT, tensor.dtype, const="torch.dtype") if name == "dtype" else UNKNOWN


def size_of(state: State, tensor: Value) -> Value:
    if tensor.shape is None:
        return state.collection("sizes", COUNT, Kind.TUPLE)
    return tuple_of(map(size, tensor.shape))


@method("size")
def _size(_: str, tensor: Value, call: Call) -> Value:
    dim = call.get(0, "dim")
    if dim is None:
        return size_of(call.state, tensor)
    at = shapes.axis(tensor.shape, dim.const)
    return COUNT if at is None or tensor.shape is None else size(tensor.shape[at])


@method("numel nelement dim ndimension")
def _count(name: str, tensor: Value, _: Call) -> Value:
    return size(shapes.numel(tensor.shape)).marked(Mark.COUNTED) if name in ("numel", "nelement") else COUNT


@method("item")
def _item(_: str, tensor: Value, __: Call) -> Value:
    dtype = DType.LONG if tensor.dtype in INTEGRAL else tensor.dtype
    return Value(Kind.NUMBER, dtype, marks=tensor.marks & Mark.NON_NEGATIVE)


@method("tolist")
def _tolist(name: str, tensor: Value, call: Call) -> Value | Fact:
    result: Value | Fact = UNKNOWN if tensor.shape is None else _item(name, tensor, call)
    for depth in range(1 if tensor.shape is None else len(tensor.shape)):
        result = call.state.collection((call.node, tensor.rank, depth), result)
    return result


@method("numpy")
def _numpy(_: str, tensor: Value, __: Call) -> Value:
    return Value(Kind.ARRAY, DType.BYTE if tensor.is_mask else tensor.dtype, tensor.shape, tensor.marks & Mark.SCALAR)


@method("equal is_contiguous is_floating_point is_same_size")
def _predicate(_: str, __: Value, ___: Call) -> Value:
    return BOOL


@method("backward")
def _backward(_: str, __: Value, ___: Call) -> Value:
    return NONE


@method("cuda cpu pin_memory share_memory_")
def _move(name: str, tensor: Value, _: Call) -> Value:
    return tensor if name == "share_memory_" else devices.placed(tensor, Mark.GPU if name == "cuda" else Mark.CPU)


@method("detach")
def _detach(_: str, tensor: Value, __: Call) -> Value:
    return tensor.marked(Mark.VARIABLE, drop=Mark.PLAIN | Mark.GRAD | Mark.GRADIENT | Mark.SPLIT)


@method("requires_grad_")
def _require_grad(_: str, tensor: Value, call: Call) -> Value:
    return tensor.marked(Mark.VARIABLE | (Mark.GRAD if call.const(0, "requires_grad", True) else 0), drop=Mark.PLAIN)


@method("contiguous")
def _contiguous(_: str, tensor: Value, __: Call) -> Value:
    return tensor.marked(drop=LAYOUT)


def cast(tensor: Value, dtype: DType | None, call: Call) -> Value:
    result = elementwise(tensor, dtype, keep=CONTENT | Mark.FRESH).but(dtype=dtype)
    if dtype is DType.BYTE:
        return result.but(origins=result.origins | {call.node})
    return result


@method("float double half long int short char byte bool")
def _cast(name: str, tensor: Value, call: Call) -> Value:
    return cast(tensor, dtypes.BY_SPELLING[name], call)


@method("type type_as astype")
def _type(_: str, tensor: Value, call: Call) -> Value:
    wanted = call.get(0, "dtype", "new_type")
    if wanted is None:
        return Value(Kind.OBJECT, tensor.dtype, const="torch.dtype")
    dtype = dtypes.named_by(wanted)
    if tensor.is_tensor and not devices.is_dtype(wanted):
        tensor = devices.placed(tensor, devices.of_type(wanted))
    return cast(tensor, DType.BYTE if wanted.all(lambda like: like.is_mask) else dtype, call)


@method("to")
def _to(_: str, tensor: Value, call: Call) -> Value:
    if (place := call.get(0, "device")) and not devices.is_dtype(place):
        tensor = devices.placed(tensor, devices.named_by(place))
    if "dtype" in call.keywords:
        return cast(tensor, dtypes.named_by(call.keywords["dtype"]), call)
    for wanted in call.args:
        dtype = dtypes.named_by(wanted)
        if wanted.any(lambda value: value.is_tensor) or (dtype and wanted.name):
            return cast(tensor, dtype, call)
    return tensor


@method("clone neg round floor ceil trunc frac sign tril triu flip renorm bernoulli remainder_ masked_fill lerp")
@method("masked_scatter scatter scatter_add index_add index_copy index_fill addcmul addcdiv cross")
def _same(name: str, tensor: Value, _: Call) -> Value:
    return elementwise(tensor, keep=CONTENT | Mark.FRESH | Mark.STATE if name == "clone" else 0)


@method("abs relu")
def _magnitude(_: str, tensor: Value, __: Call) -> Value:
    return elementwise(tensor, add=Mark.NON_NEGATIVE)


@method("clamp clip")
def _clamp(_: str, tensor: Value, call: Call) -> Value:
    floor = call.get(0, "min")
    positive = tensor.has(Mark.NON_NEGATIVE) if floor is None else floor.all(lambda low: low.has(Mark.NON_NEGATIVE))
    return elementwise(tensor, DType.BYTE if tensor.is_mask else None, add=Mark.NON_NEGATIVE if positive else 0)


@method("exp expm1 log log1p log2 log10 sqrt rsqrt sin cos tan asin acos atan sinh cosh tanh sigmoid erf erfinv")
@method("reciprocal softmax log_softmax lgamma inverse potrf potri")
def _floating(_: str, tensor: Value, __: Call) -> Value:
    return elementwise(tensor, DType.FLOAT)


@method("isnan isinf isfinite")
def _test(_: str, tensor: Value, __: Call) -> Value:
    return elementwise(tensor, DType.MASK)


@method("cumsum cumprod")
def _running(_: str, tensor: Value, call: Call) -> Value:
    return elementwise(tensor, _sum_dtype(tensor, call), keep=Mark.NON_NEGATIVE)


@method("add sub mul div pow fmod remainder atan2 eq ne lt le gt ge matmul")
def _binary(name: str, tensor: Value, call: Call) -> Fact:
    other = call.args[-1] if call.args else call.arg(None, "other", "value", "exponent")
    return operators.binary(call.state, call.node, name, fact(tensor), other)


@method(" ".join(linear.PRODUCT_RANKS))
def _product(name: str, tensor: Value, call: Call) -> Value:
    if name.startswith(("add", "badd")) or name == "ger":
        return combined(derived(tensor, (None,) * linear.PRODUCT_RANKS[name]), *(arg.one for arg in call.args))
    return linear.product(tensor, as_tensor(call.arg(0).one), linear.PRODUCT_RANKS[name])


@method("potrs")
def _solution(_: str, right: Value, __: Call) -> Value:
    return linear.solution(right)


@method(" ".join(linear.FACTOR_RANKS))
def _factors(name: str, tensor: Value, _: Call) -> Value:
    return linear.factors(name, tensor)


@method("view reshape resize expand")
def _view(name: str, tensor: Value, call: Call) -> Value:
    sizes = given_dims(call)
    if sizes == () and tensor.is_tensor:
        return zero_dim(call.state, tensor)
    if name == "expand":
        return view(tensor, sizes and tuple(None if dim == -1 else dim for dim in sizes), Mark.EXPANDED)
    return view(tensor, shapes.viewed(tensor.shape, sizes)).marked(drop=LAYOUT)


@method("view_as reshape_as resize_as expand_as set")
def _view_as(name: str, tensor: Value, call: Call) -> Fact:
    def like(other: Value) -> Value:
        result = view(tensor, other.shape, other.marks & Mark.SCALAR if other.is_tensor else 0)
        return result.marked(Mark.EXPANDED) if name == "expand_as" else result.marked(drop=LAYOUT)

    return call.arg(0).map(like)


@method("flatten ravel")
def _flatten(_: str, tensor: Value, call: Call) -> Value:
    return view(tensor, None if call.args or call.keywords else (shapes.numel(tensor.shape),)).marked(drop=LAYOUT)


@method("atleast_1d")
def _at_least_1d(_: str, tensor: Value, __: Call) -> Value:
    return view(tensor, (1,) if tensor.shape == () else tensor.shape)


@method("unsqueeze")
def _unsqueeze(_: str, tensor: Value, call: Call) -> Value:
    return view(tensor, shapes.inserted(tensor.shape, call.const(0, "dim"), 1))


@method("squeeze")
def _squeeze(_: str, tensor: Value, call: Call) -> Value | Fact:
    shape, dim = tensor.shape, call.get(0, "dim", "axis")
    if shape is None:
        return view(tensor, None)
    if dim is not None:
        at = shapes.axis(shape, dim.const)
        if at is None or shape[at] is None:
            return view(tensor, None)
        rest = shapes.without(shape, at) if shape[at] == 1 else shape
    else:
        rest = tuple(length for length in shape if length != 1)
        if rest.count(None) > 1 or (None in rest and len(rest) > 1 and 1 not in shape):
            return view(tensor, None)
    if rest == () and tensor.is_tensor:
        keeps_one = call.state.has_variables and dim is None and not tensor.is_zero_dim  # see `squeeze-to-scalar`
        return view(tensor, (1,)) if keeps_one else zero_dim(call.state, tensor)
    if dim is None and rest == (None,) and tensor.has(Mark.SELECTED) and not call.state.has_variables:
        return join(view(tensor, rest), view(tensor, ()))  # with one hit
    return view(tensor, rest)


@method("t transpose permute movedim")
def _transpose(name: str, tensor: Value, call: Call) -> Value:
    shape: Shape | None = tensor.shape
    if name == "t":
        shape = shape[::-1] if shape is not None and len(shape) == 2 else (None, None)
    elif name == "permute" or tensor.kind is Kind.ARRAY:
        order = given_dims(call)
        axes = [shapes.axis(shape, dim) for dim in order or ()]
        shape = tuple(None if at is None or shape is None else shape[at] for at in axes) or shapes.blurred(shape)
    else:
        a, b = shapes.axis(shape, call.const(0, "dim0")), shapes.axis(shape, call.const(1, "dim1"))
        if name == "movedim" or shape is None or a is None or b is None:
            shape = shapes.blurred(shape)
        else:
            shape = shapes.resized(shapes.resized(shape, a, shape[b]), b, shape[a])
    return view(tensor, shape, Mark.PERMUTED)


@method("repeat")
def _repeat(_: str, tensor: Value, call: Call) -> Value:
    times = given_dims(call) if tensor.is_tensor else None
    if times is None:
        return derived(tensor, None, keep=CONTENT)
    padded = ((1,) * len(times) + tensor.shape)[-len(times) :] if tensor.shape is not None else (None,) * len(times)
    shape = tuple(None if a is None or b is None else a * b for a, b in zip(padded, times, strict=False))
    return derived(tensor, shape, keep=CONTENT)


@method("narrow")
def _narrow(_: str, tensor: Value, call: Call) -> Value:
    return view(
        tensor, shapes.resized(tensor.shape, call.const(0, "dim"), (dims(call.state, call.arg(2)) or [None])[0])
    )


@method("select")
def _select(_: str, tensor: Value, call: Call) -> Value | Fact:
    if tensor.rank == 1:
        return single(call.state, tensor)
    return view(tensor, shapes.without(tensor.shape, call.const(0, "dim")))


@method("unfold diag")
def _any_shape(_: str, tensor: Value, __: Call) -> Value:
    return view(tensor, None)


@method("index")
def _index(_: str, tensor: Value, call: Call) -> Value | Fact:
    return indexing.subscript(call.state, call.node, tensor, call.arg(0))


@method("index_select")
def _index_select(_: str, tensor: Value, call: Call) -> Value:
    index = call.arg(1, "index").one
    shape = shapes.resized(tensor.shape, call.const(0, "dim"), shapes.numel(index.shape))
    return combined(derived(tensor, shape, keep=Mark.NON_NEGATIVE, add=index.marks & Mark.SELECTED), index)


@method("gather take")
def _gather(name: str, tensor: Value, call: Call) -> Value:
    index = call.arg(1 if name == "gather" else 0, "index").one
    shape = index.shape if index.shape is not None or name == "take" else shapes.blurred(tensor.shape)
    return combined(derived(tensor, shape, keep=Mark.NON_NEGATIVE), index)


@method("masked_select unique")
def _selection(_: str, tensor: Value, call: Call) -> Value:
    if call.keywords.get("return_inverse"):
        return UNKNOWN
    return combined(derived(tensor, (None,), keep=CONTENT, add=Mark.SELECTED), call.arg(0).one)


@method("nonzero")
def _nonzero(_: str, tensor: Value, call: Call) -> Value:
    if call.keywords or not tensor.is_tensor:
        return UNKNOWN
    return derived(tensor, (None, tensor.rank), DType.LONG, add=Mark.SELECTED | Mark.NON_NEGATIVE)


@method("split chunk unbind")
def _split(name: str, tensor: Value, call: Call) -> Value:
    if name == "unbind":
        shape = shapes.without(tensor.shape, call.const(0, "dim", 0))
    else:
        shape = shapes.resized(tensor.shape, call.const(1, "dim", 0), None)
    return call.state.collection(call.node, view(tensor, shape, Mark.SPLIT), Kind.TUPLE)


@method("multinomial")
def _multinomial(_: str, tensor: Value, call: Call) -> Value:
    count = call.const(0, "num_samples", 1)
    shape = shapes.resized(tensor.shape, -1, count if isinstance(count, int) else None)
    return derived(tensor, shape, DType.LONG, add=Mark.NON_NEGATIVE)


@method("sort topk argsort")
def _ranking(name: str, tensor: Value, call: Call) -> Value:
    shape = tensor.shape
    if name == "topk":
        count = call.const(0, "k")
        shape = shapes.resized(shape, call.const(1, "dim", -1), count if isinstance(count, int) else None)
    marks = relaid(tensor) | tensor.marks & Mark.SELECTED
    order = derived(tensor, shape, DType.LONG, add=marks | Mark.NON_NEGATIVE)
    return order if name == "argsort" else tuple_of([derived(tensor, shape, keep=CONTENT, add=marks), order])


def _sum_dtype(tensor: Value, call: Call) -> DType | None:
    if "dtype" in call.keywords:
        return dtypes.named_by(call.keywords["dtype"])
    in_a_tensor = call.args or "dim" in call.keywords or tensor.has(Mark.VARIABLE)
    if call.state.has_variables and tensor.selects and in_a_tensor:
        return DType.BYTE
    return DType.LONG if tensor.dtype in INTEGRAL else tensor.dtype


def _reduced(tensor: Value, call: Call, position: int, dtype: DType | None, marks: int) -> Value | Fact:
    dim = call.get(position, "dim", "axis")
    if dim is None or dim.all(lambda value: value.dtype is DType.MASK):
        return single(call.state, tensor, dtype, marks)
    keepdim = call.keywords["keepdims"].const if "keepdims" in call.keywords else call.const(position + 1, "keepdim", 0)
    if keepdim is None or not dim.all(lambda value: value.is_number):
        return derived(tensor, None, dtype, add=marks)
    if keepdim:
        return derived(tensor, shapes.resized(tensor.shape, dim.const, 1), dtype, add=marks)
    if tensor.rank == 1:
        return zero_dim(call.state, tensor, dtype, marks) if tensor.is_tensor else single(call.state, tensor, dtype)
    return derived(tensor, shapes.without(tensor.shape, dim.const), dtype, add=marks)


@method("sum prod mean std var norm logsumexp any all argmax argmin")
def _reduce(name: str, tensor: Value, call: Call) -> Value | Fact:
    marks = tensor.marks & Mark.NON_NEGATIVE
    if name in ("any", "all"):
        if call.state.has_variables and not call.args:
            return BOOL.marked(Mark.SCALAR)
        return _reduced(tensor, call, 0, DType.MASK, marks)
    if name.startswith("arg"):
        return _reduced(tensor, call, 0, DType.LONG, Mark.NON_NEGATIVE)
    dtype = _sum_dtype(tensor, call) if name in ("sum", "prod") else DType.FLOAT
    return _reduced(tensor, call, int(name == "norm"), dtype, marks | (Mark.NON_NEGATIVE if tensor.selects else 0))


@method("dot dist trace det")
def _total(name: str, tensor: Value, call: Call) -> Value | Fact:
    if name == "dot" and tensor.kind is Kind.ARRAY:
        return derived(tensor, shapes.product(tensor.shape, call.arg(0).one.shape)).but(dtype=None)
    return single(call.state, combined(tensor, call.arg(0).one))


@method("max min median mode kthvalue")
def _extreme(name: str, tensor: Value, call: Call) -> Value | Fact:
    position, marks = int(name == "kthvalue"), tensor.marks & Mark.NON_NEGATIVE
    first = call.get(position, "dim", "axis", "other")
    if tensor.kind is Kind.ARRAY or (first is None and name in ("max", "min", "median")):
        return _reduced(tensor, call, position, None, marks)
    if first is None:
        return ANYTHING
    if not first.all(lambda value: value.is_number) and len(call.args) < 2 and name in ("max", "min"):
        if "dim" not in call.keywords and first.any(lambda value: value.is_tensor):
            return operators.binary(call.state, call.node, name, fact(tensor), first.map(as_tensor))
        if "dim" not in call.keywords:
            return Value(Kind.UNKNOWN, marks=tensor.marks & (Mark.PLAIN | VOLATILE), origins=tensor.origins)
    values = _reduced(tensor, call, position, None, marks)
    return tuple_of([values, _reduced(tensor, call, position, DType.LONG, Mark.NON_NEGATIVE)])


@method("fill_ zero_")
def _fill(name: str, tensor: Value, call: Call) -> Value:
    filling = constant(0) if name == "zero_" else call.arg(0).one
    return tensor.marked(filling.marks & Mark.NON_NEGATIVE, drop=Mark.NON_NEGATIVE)


@method("uniform_")
def _uniform(_: str, tensor: Value, call: Call) -> Value:
    top = call.const(1, "to")
    return tensor.marked(Mark.SATURATING if isinstance(top, float) and top > 1 else 0, drop=Mark.NON_NEGATIVE)
