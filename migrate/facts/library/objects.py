"""Calls into libraries, sorted out to the module that knows each."""

from migrate.facts import shapes
from migrate.facts.library import arrays, data, devices, dtypes, factories, layers, python, tensors
from migrate.facts.library.derive import VOLATILE, as_tensor, combined_with, derived, nested
from migrate.facts.state import Call, State
from migrate.facts.values import ANYTHING, FLOAT, NOTHING, UNKNOWN, DType, Fact, Kind, Mark, Value, fact, join

PASS_THROUGH = ("torch.nn.DataParallel", "torch.nn.DistributedDataParallel", "torch.nn.utils.weight_norm")
CHOSEN_BY_NAME = ("torch.optim", "torch.optim.lr_scheduler")  # packages whose classes are all of one kind
NAMESPACES = tuple(f"{package}.__dict__" for package in CHOSEN_BY_NAME)


def any_member(owner: Value) -> Value:
    """`getattr(owner, name)`, for a name that is not known."""
    return owner.but(const=f"{owner.const}.*") if owner.kind is Kind.NAME and owner.const in CHOSEN_BY_NAME else UNKNOWN


def call_name(name: str, call: Call) -> Value | Fact:
    """Call the library's function or class that has the dotted `name`."""
    package, _, last = name.rpartition(".")
    if name.startswith("numpy."):
        return arrays.call_function(name.removeprefix("numpy."), call)
    if not name.startswith("torch."):
        return python.call_function(name, call)
    if name == "torch.autograd.Variable":
        return factories.wrap(call)
    if name == "torch.nn.Parameter":
        return call.arg(0, "data").map(lambda given: layers.PARAMETER.but(shape=given.shape, dtype=given.dtype))
    if name in PASS_THROUGH or package == "torch.nn.init":
        return call.arg(0, "module")
    if package == "torch.nn.functional":
        return layers.call_functional(last, call)
    if package == "torch.nn":
        return layers.build(name, call)
    if package == "torch.nn.utils.rnn":
        return layers.call_rnn_utility(last, call)
    if name.startswith("torch.nn.utils.clip_grad_norm"):
        return FLOAT.marked(Mark.SCALAR)
    if name == "torch.autograd.grad":
        return call.state.collection(call.node, Value(Kind.TENSOR, DType.FLOAT, marks=Mark.VARIABLE), Kind.TUPLE)
    if name == data.TENSOR_DATASET:
        return Value(Kind.OBJECT, const=name, items=tuple(call.args) or None)
    if package.startswith(("torch.optim", "torch.distributions")) and (last[0].isupper() or last == "*"):
        first = call.args[0] if call.args else next(iter(call.keywords.values()), ANYTHING)
        items = (first,) if package == "torch.distributions" else None
        return Value(Kind.OBJECT, const=name, items=items, origins=frozenset([call.node]))
    if package == "torch":
        return factories.call_function(last, call)
    if package == "torch.cuda" and last.endswith("Tensor"):
        return fact(factories.call_function(last, call)).map(lambda new: devices.placed(new, Mark.GPU))
    return UNKNOWN


def call_method(name: str, receiver: Value, call: Call) -> Value | Fact:
    """Call a method of anything that is not the project's own."""
    if receiver.is_tensor:
        return tensors.call_method(name, receiver, call)
    if receiver.kind is Kind.ARRAY:
        return arrays.call_method(name, receiver, call)
    if receiver.is_sequence or receiver.kind in (Kind.DICT, Kind.STR):
        return python.call_method(name, receiver, call)
    if receiver.kind is Kind.NONE:
        return NOTHING
    if receiver.is_number:
        if receiver.was_number and name in ("item", "view", "reshape"):  # written for today's torch
            return tensors.call_method(name, Value(Kind.TENSOR, receiver.dtype, (1,), receiver.marks), call)
        return receiver if name in ("item", "astype") else NOTHING
    if receiver.kind is Kind.OBJECT:
        return _object_method(name, receiver, call)
    return _unknown_method(name, receiver if receiver.is_unknown else UNKNOWN, call)


def _object_method(name: str, receiver: Value, call: Call) -> Value | Fact:
    if receiver.const == arrays.RANDOM_STATE:
        return arrays.draw(name, call)
    if receiver.const.startswith("torch.nn."):
        return layers.module_method(receiver, name, call) or UNKNOWN
    if receiver.const.startswith("torch.distributions.") and receiver.items and name in ("sample", "log_prob"):
        return receiver.items[0].map(lambda parameter: _drawn(receiver.const, name, as_tensor(parameter), call))
    return UNKNOWN


def _drawn(distribution: str, name: str, parameter: Value, call: Call) -> Value:
    if not parameter.is_tensor or (name == "sample" and call.args):
        return Value(Kind.TENSOR)
    if not distribution.endswith(".Categorical"):
        return derived(parameter, None)
    dtype = DType.LONG if name == "sample" else DType.FLOAT
    if parameter.rank == 1 and call.state.has_variables:
        return derived(parameter, (1,), dtype, add=Mark.SCALAR)
    return derived(parameter, shapes.without(parameter.shape, -1), dtype)


def _unknown_method(name: str, receiver: Value, call: Call) -> Value | Fact:
    if name in tensors.TORCH_ONLY:
        return tensors.call_method(name, as_tensor(receiver), call)
    if name in tensors.METHODS and receiver.has(Mark.PLAIN | VOLATILE) and name not in ("split", "index", "sort"):
        return tensors.call_method(name, as_tensor(receiver), call)
    if name in ("cuda", "cpu", "to", "clone"):
        return receiver if name == "clone" else devices.placed(receiver, Mark.GPU * (name != "cpu"))
    if name in ("type", "sum", "mean", "nonzero") and receiver.dtype is DType.MASK:
        return join(tensors.call_method(name, as_tensor(receiver), call), UNKNOWN)
    if name == "type" and call.args and dtypes.named_by(call.args[0]):
        return tensors.call_method(name, as_tensor(receiver), call)
    if name in ("transpose", "max", "min", "sort", "sum", "mean") and _has_torch_arguments(name, call):
        return tensors.call_method(name, as_tensor(receiver), call)
    if name == "add_argument":
        python.declare_option(call)
    if name == "parse_args":
        return Value(Kind.OBJECT, const=python.OPTIONS)
    if name == "astype":
        return arrays.call_method(name, nested(call.state, UNKNOWN), call)
    if name in ("parameters", "named_parameters", "state_dict"):
        return layers.module_method(receiver, name, call) or UNKNOWN
    return unknown_result(call.with_args([fact(receiver), *call.args]))


def _has_torch_arguments(name: str, call: Call) -> bool:
    return bool({"dim", "keepdim", "descending"} & call.keywords.keys()) or (
        name == "transpose" and len(call.args) == 2
    )


def unknown_result(call: Call) -> Value:
    """Whatever a volatile Variable went into came out volatile."""
    volatile = [arg for arg in call.args for value in arg if value.marks & VOLATILE]
    if not volatile:
        return UNKNOWN
    result = combined_with(UNKNOWN, volatile)
    return result.but(marks=result.marks & VOLATILE)


def attribute(state: State, owner: Value, name: str) -> Value | Fact:
    """Read an attribute of anything that is not the project's own."""
    if owner.is_tensor:
        return tensors.attribute(state, owner, name)
    if owner.kind is Kind.ARRAY:
        return arrays.attribute(state, owner, name)
    if owner.kind in (Kind.NONE, Kind.NUMBER):
        return NOTHING
    if owner.kind is Kind.OBJECT and owner.const == python.OPTIONS:
        return state.option(name) or ANYTHING
    if owner.kind is Kind.OBJECT and owner.const.startswith("torch.nn."):
        return layers.attribute(owner, name)
    if owner.kind is Kind.TUPLE and owner.items and name in (owner.const or ()):
        position: int = owner.const.index(name)
        return owner.items[position]
    if name == "data":
        return Value(Kind.UNKNOWN, owner.dtype, marks=Mark.PLAIN | owner.marks & Mark.GPU)
    if name in ("grad", "shape"):
        return tensors.attribute(state, as_tensor(UNKNOWN), name)
    return UNKNOWN
