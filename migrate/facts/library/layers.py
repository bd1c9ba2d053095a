"""`torch.nn` layers and losses, and their functional forms."""

from migrate.facts import shapes
from migrate.facts.heap import Box
from migrate.facts.library.derive import as_tensor, combined, derived, dims, elementwise, relaid, zero_dim
from migrate.facts.library.indexing import LAYER_CONTAINERS
from migrate.facts.state import Call, State
from migrate.facts.values import (
    ANYTHING,
    INT,
    STR,
    UNKNOWN,
    Dim,
    DType,
    Fact,
    Kind,
    Mark,
    Shape,
    Value,
    constant,
    fact,
    join,
    tuple_of,
)

PARAMETER = Value(Kind.TENSOR, DType.FLOAT, marks=Mark.VARIABLE | Mark.GRAD)
RECURRENT = ("LSTM", "GRU", "RNN")
KEEP_SHAPE = (
    "relu", "leakyrelu", "prelu", "rrelu", "elu", "selu", "sigmoid", "tanh", "hardtanh", "softplus", "softsign",
    "softmax", "logsoftmax", "softmin", "logsigmoid", "threshold", "dropout", "alphadropout", "batchnorm",
    "instancenorm", "layernorm", "groupnorm", "normalize", "hardshrink", "softshrink",
)  # fmt: skip
# In 0.3 these gave a Tensor for a Tensor. All other functions wrapped their result.
KEEP_FLAVOUR = ("normalize", "sigmoid", "tanh", "pairwisedistance", "cosinesimilarity")
SELF_RETURNING = ("cuda", "cpu", "to", "train", "eval", "float", "double", "half", "type", "apply", "share_memory")


def is_loss(name: str) -> bool:
    """For the last part of a name, as a class (`MSELoss`) or a function (`cross_entropy`)."""
    return "loss" in name.lower() or "cross_entropy" in name or name == "kl_div"


def build(name: str, call: Call) -> Value:
    """`torch.nn.NAME(...)`. `items` keeps the two settings that the output's shape depends on."""
    if name.startswith("torch.nn.Conv") and (rank := len(call.arg(2, "kernel_size").one.items or ())) in (2, 3):
        name = name.replace("1d", f"{rank}d")  # the kernel decided
    state, short = call.state, name.removeprefix("torch.nn.")
    layer = Value(Kind.OBJECT, const=name, origins=frozenset([call.node]))
    if name in LAYER_CONTAINERS:
        return layer.but(ref=_children(state, call))
    if is_loss(short):
        return layer.but(items=(_reduces(call), ANYTHING))
    if short.startswith("Adaptive"):
        return layer.but(items=(call.arg(0, "output_size"), ANYTHING))
    if short == "PairwiseDistance":
        return layer.but(items=(_keeps_dim(call), ANYTHING))
    out = call.arg(1, "out_features", "out_channels", "embedding_dim", "hidden_size")
    return layer.but(items=(out, call.keywords.get("batch_first", fact(constant(False)))))


def _children(state: State, call: Call) -> Box:
    first = call.args[0].one if len(call.args) == 1 else UNKNOWN
    if first.is_sequence and isinstance(first.ref, Box):
        return first.ref
    children = state.literal(call.node, call.args)
    if call.more_args or first.kind in (Kind.DICT, Kind.TUPLE) or (first.is_unknown and len(call.args) == 1):
        state.add(children, call.rest)
    box: Box = children.ref
    return box


def _reduces(call: Call) -> Fact:
    if "reduction" in call.keywords:
        mode = call.keywords["reduction"].const
        return ANYTHING if mode is None else fact(constant(mode != "none"))
    return call.keywords.get("reduce", fact(constant(True)))


def _keeps_dim(call: Call) -> Fact:
    return call.keywords.get("keepdim", fact(constant(call.state.has_variables)))


def call_functional(name: str, call: Call) -> Fact:
    """`F.NAME(x, ...)`."""
    setting = ANYTHING
    if is_loss(name):
        setting = _reduces(call)
    elif name.startswith("adaptive"):
        setting = call.arg(1, "output_size")
    elif name == "pairwise_distance":
        setting = _keeps_dim(call)
    elif name in ("linear", "embedding") or name.startswith("conv"):
        weight = call.arg(1, "weight").one.shape
        length = weight and weight[-1 if name == "embedding" else 1 if "transpose" in name else 0]
        setting = fact(constant(length)) if isinstance(length, int) else ANYTHING
    return apply(name, (setting, ANYTHING), call)


def apply(name: str, settings: tuple[Fact, ...], call: Call) -> Fact:
    """The output of the layer or function called `name`."""
    kind = name.lower().replace("_", "")
    others = [arg.one for arg in call.args[1:]]
    has_weights = name[0].isupper() and kind.startswith(("linear", "conv", "embed", "batchnorm", "lstm", "gru", "rnn"))

    def output(given: Value) -> Value | Fact:
        # DataParallel can have moved what was on the CPU.
        source = as_tensor(given if given.is_tensor or given.is_unknown else UNKNOWN).marked(drop=Mark.CPU)
        if kind not in KEEP_FLAVOUR:
            source = source.marked(Mark.VARIABLE | (Mark.GRAD if has_weights else 0), drop=Mark.PLAIN)
        source = combined(source.but(dtype=DType.FLOAT), *(other.marked(drop=Mark.PLAIN) for other in others))
        if is_loss(name):
            return _loss(call.state, kind, source, settings[0].const)
        if name in RECURRENT:
            return _recurrent(name, source, given, settings)
        if name == "LSTMCell":
            return tuple_of([derived(source, (None, _dim(settings[0])))] * 2)
        if kind.startswith(KEEP_SHAPE):
            return elementwise(source)
        if "return_indices" in call.keywords:
            return UNKNOWN
        layout = 0 if kind.startswith(("linear", "embed")) else relaid(source)
        return derived(source, _shape(call.state, kind, source.shape, settings[0]), add=layout)

    return call.arg(0, "input").map(output)


def _dim(setting: Fact) -> Dim:
    return setting.const if type(setting.const) is int else None


def _shape(state: State, kind: str, given: Shape | None, setting: Fact) -> Shape | None:
    if kind == "linear":
        return shapes.resized(given, -1, _dim(setting))
    if kind == "embedding":
        return shapes.inserted(given, -1, _dim(setting))
    if kind in ("grucell", "rnncell"):
        return None, _dim(setting)
    if kind in ("pairwisedistance", "cosinesimilarity"):
        rows = shapes.resized(given, 1, 1) if setting.const else shapes.without(given, 1)
        return (None, 1) if rows is None and setting.const else rows
    if kind[-2:] in ("1d", "2d", "3d"):
        batch, channels, *_ = given if given is not None and len(given) > 2 else (None, None)
        area: Shape = (None,) * int(kind[-2])
        if kind.startswith("adaptive"):
            sizes = dims(state, setting) or (None,)
            area = sizes * len(area) if len(sizes) == 1 else sizes
        return batch, _dim(setting) if kind.startswith("conv") else channels, *area
    return shapes.blurred(given) if kind.startswith(("upsampl", "interpolate", "pad", "pixel", "gridsample")) else None


def _loss(state: State, kind: str, source: Value, reduces: object) -> Value | Fact:
    by_class = kind.startswith(("nll", "crossentropy"))
    each = derived(source, shapes.without(source.shape, 1) if by_class else source.shape)
    if reduces is None:
        return join(zero_dim(state, source), each)
    return zero_dim(state, source) if reduces else each


def _recurrent(name: str, source: Value, given: Value, settings: tuple[Fact, ...]) -> Value:
    hidden = derived(source, (None, None, None))
    output = (
        given if given.kind is Kind.OBJECT else hidden if given.is_tensor else Value(Kind.UNKNOWN, marks=source.marks)
    )
    if output.is_tensor and settings[1].const is not False:
        output = output.marked(Mark.PERMUTED)
    return tuple_of([output, tuple_of([hidden, hidden]) if name == "LSTM" else hidden])


def attribute(layer: Value, name: str) -> Value:
    short = layer.const.rpartition(".")[2]
    if name == "bias" or name.startswith("running_") or (name == "weight" and "Norm" in short):
        vector = PARAMETER.but(shape=(None,))
        return vector.marked(Mark.PLAIN, drop=Mark.VARIABLE | Mark.GRAD) if name.startswith("running_") else vector
    if name == "weight" and short.startswith("Conv") and short[-2].isdigit():
        return PARAMETER.but(shape=(None,) * (2 + int(short[-2])))
    if name == "weight" or name.startswith("weight_"):
        return PARAMETER.but(shape=(None, None) if short in ("Linear", "Embedding", *RECURRENT) else None)
    return UNKNOWN


def module_method(module: Value, name: str, call: Call) -> Value | None:
    """A method that every `nn.Module` has; None for any other name."""
    state = call.state
    if name in SELF_RETURNING:
        return module
    if name == "parameters":
        return state.collection(call.node, PARAMETER)
    if name == "named_parameters":
        return state.pairs(call.node, [STR, PARAMETER])
    if name == "state_dict":
        return state.collection(call.node, Value(Kind.TENSOR, marks=Mark.PLAIN | Mark.STATE), Kind.DICT)
    if name in ("append", "add_module", "extend") and isinstance(module.ref, Box):
        added = call.arg(len(call.args) - 1)
        state.add(module, added.map(state.contents) if name == "extend" else added)
        return module
    if name in ("add_module", "register_buffer", "register_parameter") and module.kind is Kind.INSTANCE:
        if isinstance(attribute_name := call.const(0, "name"), str):
            moves_along = call.arg(1, "tensor").map(lambda value: value.marked(drop=Mark.CPU))
            state.write(module.ref.attributes[attribute_name], moves_along)
        return UNKNOWN
    return None


def call_rnn_utility(name: str, call: Call) -> Value:
    """`torch.nn.utils.rnn.NAME(...)`."""
    if name in ("pack_padded_sequence", "PackedSequence", "pack_sequence"):
        return Value(Kind.OBJECT, const="torch.nn.utils.rnn.PackedSequence")
    if name != "pad_packed_sequence":
        return UNKNOWN
    padded = Value(Kind.TENSOR, DType.FLOAT, marks=Mark.VARIABLE | Mark.GRAD | Mark.PERMUTED)
    as_tensor_ = Value(Kind.TENSOR, DType.LONG, (None,), Mark.NON_NEGATIVE)
    return tuple_of([padded, call.state.collection(call.node, INT) if call.state.has_variables else as_tensor_])
