import ast

from codemods.api.receivers import is_torch, may_be_torch
from codemods.defaults import FUNCTIONAL
from migrate.facts import DType, Kind, Value
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.usage import is_pure

rule = Rule(
    "deprecated-call",
    "Write a call that torch only deprecates in its exact successor's form",
    why="""These still run, with a warning: a factor before its tensor in `add`, `addcmul` or `addmm`, `torch.range`,
    `upsample_bilinear`, `sample_n`, `resize` without the underscore, `torch.sparse.FloatTensor`, and a softmax with no
    `dim`. That is given its `dim` only where the rank of its input is known, since the rank chose it.""",
    before="torch.ones(2).add_(-0.1, torch.rand(2))",
    after="torch.ones(2).add_(torch.rand(2), alpha=-0.1)",
    releases=ALWAYS,
    modernises=True,
)

# The old order of each one's arguments as a method. An empty name is a tensor.
ORDERS = {
    **dict.fromkeys(("add", "sub"), ("alpha", "")),
    **dict.fromkeys(("addcmul", "addcdiv"), ("value", "", "")),
    **dict.fromkeys(("addmm", "addmv", "addr", "addbmm", "baddbmm"), ("beta", "alpha", "", "")),
}


@rule.on_call(*ORDERS, *(f"{name}_" for name in ORDERS))
def factor_first(code: Code, call: CallSite) -> Answer:
    node, order = call.node, ORDERS[call.name.removesuffix("_")]
    is_common_word = call.name in ("add", "sub")
    if len(call.args) != len(order) or call.is_opaque or not (is_torch if is_common_word else may_be_torch)(code, call):
        return None
    if not call.is_method:  # the tensor that is added to stood after `beta`, or else first
        order = ("beta", "", *order[1:]) if "beta" in order else ("", *order)
    factors = {name: argument for name, argument in zip(order, node.args, strict=True) if name}
    tensors = [argument for name, argument in zip(order, node.args, strict=True) if not name]
    can_swap = all(map(is_pure, factors.values())) or all(map(is_pure, tensors))
    if node.keywords or not can_swap or "#" in code.source.read_span(code.source.span(node)):
        return None
    slots = {f"tensor{at}": tensor for at, tensor in enumerate(tensors)}
    arguments = ", ".join([*(f"{{{slot}}}" for slot in slots), *(f"{name}={{{name}}}" for name in factors)])
    edit = code.edit.replace(node, f"{{function}}({arguments})", function=node.func, **slots, **factors)  # type: ignore[arg-type]
    return fixed(node, f"a factor before the tensors of {call.name} is deprecated", edit).either_way()


@rule.on_call("upsample_bilinear")
def bilinear(code: Code, call: CallSite) -> Answer:
    if not call.is_from(FUNCTIONAL):
        return None
    edits = (
        code.edit.rename_function(call.node.func, f"{FUNCTIONAL}.interpolate"),
        code.edit.add_argument(call.node, "mode='bilinear', align_corners=True"),
    )
    return fixed(call.node, "upsample_bilinear is deprecated", *edits)


def is_int(value: Value) -> bool:
    return value.is_number and not value.was_number and value.dtype is DType.LONG


@rule.on_call("range")
def inclusive_range(code: Code, call: CallSite) -> Answer:
    """With a step or fractions, rounding can decide the length."""
    bounds = call.node.args
    if not call.is_from("torch") or len(bounds) != 2 or call.node.keywords or call.is_opaque:
        return None
    if not all(code.of(bound).all(is_int) and not code.is_only_observed(bound, is_int) for bound in bounds):
        return None
    match bounds[1]:
        case ast.BinOp(length, ast.Sub(), ast.Constant(1)):
            end = code.edit.replace(bounds[1], "{length}", length=length)
        case ast.Constant(int(last)):
            end = code.edit.replace(bounds[1], str(last + 1))
        case last_one:
            end = code.edit.wrap(last_one, "{it} + 1")
    edits = (
        code.edit.rename_function(call.node.func, "torch.arange"),
        code.edit.add_argument(call.node, "dtype={torch}.get_default_dtype()"),
    )
    return fixed(call.node, "torch.range is deprecated", end, *edits)


@rule.on_call("resize")
def resize(code: Code, call: CallSite) -> Answer:
    if not call.is_method or not is_torch(code, call) or code.is_only_observed(call.node.func.value, is_tensor):  # type: ignore[attr-defined]
        return None
    edit = code.edit.rename(call.node.func, "contiguous().view")
    return fixed(call.node, "resize of a tensor is deprecated", edit)


def is_tensor(value: Value) -> bool:
    return value.is_tensor


@rule.on_call("sample_n")
def sample_n(code: Code, call: CallSite) -> Answer:
    is_distribution = code.of(call.receiver).all(
        lambda value: value.kind is Kind.OBJECT and value.const.startswith("torch.distributions.")
    )
    if not is_distribution or len(call.args) != 1 or call.is_opaque:
        return None
    edits = code.edit.rename(call.node.func, "sample"), code.edit.wrap(call.args[0], "({it},)")
    return fixed(call.node, "sample_n is deprecated", *edits)


@rule.on_call("FloatTensor", "DoubleTensor", "LongTensor")
def sparse_tensor(code: Code, call: CallSite) -> Answer:
    """The values had to be of its type already. Given numbers alone, it made an empty tensor of that shape."""
    if not call.is_from("torch.sparse") or len(call.args) not in (2, 3) or call.is_opaque or call.node.keywords:
        return None
    has_a_shape = len(call.args) == 3 and code.of(call.args[2]).all(lambda value: value.is_sequence)
    if not has_a_shape and not any(code.of(each).all(is_tensor) for each in call.args[:2]):
        return None
    edit = code.edit.replace(call.node.func, "{torch}.sparse_coo_tensor")
    return fixed(call.node, f"torch.sparse.{call.name} is deprecated", edit)


@rule.on_call("softmax", "log_softmax", "Softmax", "LogSoftmax")
def softmax(code: Code, call: CallSite) -> Answer:
    facts, given = code.project.unobserved, code.edit.arguments(call.node)
    if call.is_from(FUNCTIONAL) and len(given) == len(call.args) == 1 and not call.is_opaque:
        inputs = facts.of(call.args[0])
    elif call.is_from("torch.nn") and not given:
        inputs = facts.layer_input(call.node)
    else:
        return None
    if not inputs.all(lambda value: value.is_tensor and value.rank is not None):
        return None
    dims = {int(value.rank not in (0, 1, 3)) for value in inputs if value.is_tensor}
    if len(dims) > 1 or inputs.is_assumed:
        return None
    return fixed(
        call.node, "a softmax with no dim is deprecated", code.edit.add_argument(call.node, f"dim={min(dims)}")
    )
