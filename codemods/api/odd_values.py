"""Values at or beyond the edge of what torch takes, which the old releases let through or read in their own way."""

import ast

from codemods.api import seen_in_runs
from codemods.defaults import FUNCTIONAL
from migrate.facts import DType, Kind, Mark
from migrate.rewrite import Answer, CallSite, Code, Release, review, undecided
from migrate.rewrite.usage import assigned_value

LARGEST_FLOAT32 = 3.4028235e38
on, on_call = seen_in_runs.other_difference.on, seen_in_runs.other_difference.on_call


def number(code: Code, node: ast.expr | None) -> float | None:
    known = code.of(node).const
    return known if isinstance(known, int | float) else None


@on(ast.Subscript)
@on(ast.Call, named=["fill_", "masked_fill_", "masked_fill", "index_fill_"])
def overflow(code: Code, node: ast.Subscript | ast.Call) -> Answer:
    if isinstance(node, ast.Subscript):
        tensor, stored = node.value, assigned_value(code, node)
    elif (call := code.calls[node]).receiver and call.args:
        tensor, stored = call.receiver, call.args[-1]
    else:
        return None
    if not code.is_0_3 or stored is None or (value := number(code, stored)) is None or code.facts.ran(node):
        return None
    known = code.of(tensor)
    if value > 255 and known.all(lambda it: it.is_byte):
        return review(node, "this wrapped around to fit a byte, and raises today", code.edit.wrap(stored, "{it} % 256"))
    if LARGEST_FLOAT32 < abs(value) < float("inf") and known.has_tensor:
        return undecided(node, "in a float32 tensor this became infinite, and raises today")
    return None


@on_call("clamp", "clamp_")
def crossed_bounds(code: Code, call: CallSite) -> Answer:
    low, high = number(code, call.arg(0, "min")), number(code, call.arg(1, "max"))
    if low is None or high is None or low <= high or not code.tensor(call) or code.facts.ran(call.node):
        return None
    return review(call.node, "min is above max: values below min became min, and today all become max")


@on_call("ByteTensor")
def numpy_bools(code: Code, call: CallSite) -> Answer:
    listed = code.of(call.receiver).where(lambda value: value.is_sequence)
    if not call.is_from("torch") or not listed:
        return None
    elements, message = code.facts.elements(listed), "NumPy's bools were taken as bytes, and raise today; use int()"
    if elements.any(lambda value: value.kind is Kind.NAME and value.const in ("numpy.True_", "numpy.False_")):
        return review(call.node, message)
    return undecided(call.node, message) if elements.any(lambda v: v.is_unknown and v.dtype is DType.MASK) else None


@on_call("set_default_tensor_type")
def integer_default(code: Code, call: CallSite) -> Answer:
    given = code.of(call.receiver)
    name = str(given.name or given.const).rpartition(".")[2]
    if not call.is_from("torch") or name.removesuffix("Tensor") not in ("Long", "Int", "Short", "Char", "Byte"):
        return None
    return review(call.node, "the default type must be a floating one today; give each factory its dtype")


@on_call("SGD", "Adam", "RMSprop", "Adagrad", "Adadelta", "Adamax", "ASGD", "Rprop")
def negative_rate(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch.optim") or (number(code, call.arg(1, "lr")) or 0) >= 0:
        return None
    return review(call.node, "a negative learning rate raises today; set it in param_groups after building this")


@on_call("renorm", "renorm_")
def renorm(code: Code, call: CallSite) -> Answer:
    known = code.tensor(call)
    if not code.is_0_3 or not known or number(code, call.arg(1, "dim")) == 0 or code.facts.ran(call.node):
        return None
    message = "renorm cut a Variable into size(0) pieces whatever dim was, and follows dim today"
    if known.any(lambda value: value.has(Mark.VARIABLE)):
        return review(call.node, message)
    return None if known.all(lambda value: value.has(Mark.PLAIN)) else undecided(call.node, message)


@on_call("interpolate", "upsample", "Upsample")
def one_pixel(code: Code, call: CallSite) -> Answer:
    at = int(call.is_from(FUNCTIONAL))
    if code.release is not Release.V0_4_1 or not (at or call.is_from("torch.nn")):
        return None
    size = code.of(call.arg(at, "size"))
    if "linear" not in str(code.of(call.arg(at + 2, "mode")).const) or number(code, call.arg(at + 3, "align_corners")):
        return None
    if not any(length.const == 1 for length in size.one.items or [size]):
        return None
    return undecided(call.node, "scaled down to a size of 1, this took the first pixel; today it takes the middle")


@on_call("conv1d", "Conv1d")
def pair_for_one_dimension(code: Code, call: CallSite) -> Answer:
    if not code.is_0_3 or not call.is_from(FUNCTIONAL, "torch.nn"):
        return None
    given = filter(None, (call.arg(at, name) for at, name in enumerate(("stride", "padding", "dilation"), 3)))
    pairs = [argument for argument in given if len(code.of(argument).one.items or ()) > 1]
    return review(call.node, "a convolution over one dimension took a pair here, and raises today") if pairs else None


@on_call("cosine_embedding_loss", "CosineEmbeddingLoss")
def column_of_signs(code: Code, call: CallSite) -> Answer:
    if not (call.layers or call.is_from(FUNCTIONAL)):
        return None
    if not code.of(call.arg(2, "target")).any(lambda value: value.is_tensor and (value.rank or 0) > 1):
        return None
    return review(call.node, "the target must be a vector today; 0.3 flattened it, and 0.4 broadcast it")


@on_call("RNNCell", "GRUCell")
def state_without_batch(code: Code, call: CallSite) -> Answer:
    if not call.layers or (code.of(call.arg(0)).one.rank, code.of(call.arg(1, "hx")).one.rank) != (2, 1):
        return None
    return review(call.node, "this state has no batch dimension and its input has one, which raises today")


@on_call("RandomSampler")
def nothing_to_sample(code: Code, call: CallSite) -> Answer:
    given = call.arg(0, "data_source")
    if not (call.library or "").startswith("torch.") or not isinstance(given, ast.List | ast.Tuple) or given.elts:
        return None
    return review(call.node, "a sampler over nothing yielded nothing, and raises today")


@on(ast.Attribute, named=["probs", "log_prob"])
def distribution(code: Code, node: ast.Attribute) -> Answer:
    kinds = {value.const for value in code.of(node.value) if value.kind is Kind.OBJECT} if code.is_0_3 else set()
    call = code.call_on(node.value, "log_prob")
    if call and kinds & {"torch.distributions.Categorical", "torch.distributions.Bernoulli"}:
        message = "log_prob differs today for a probability near 0, and for a value that is not a float 0 or 1"
        return undecided(call.node, message)
    if node.attr == "probs" and "torch.distributions.Categorical" in kinds:
        return undecided(node, "probs were kept as given, and are scaled to sum to 1 today")
    return None


@on(ast.Attribute, named=["param_groups"])
def keys_of_a_group(code: Code, node: ast.Attribute) -> Answer:
    group = code.parent(node)
    if not isinstance(group, ast.Subscript):
        return None
    listing = code.call(code.parent(group), "sorted", "list", "set", "len") or code.call_on(group, "keys", "items")
    return review(listing.node, "a parameter group has more keys today") if listing else None
