import ast

from codemods.masks.consumers import is_used_as_tensor
from codemods.suspecting import looks_like_a_tensor
from migrate.facts import Shape, Value, shapes
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed, undecided

rule = Rule(
    "squeeze-to-scalar",
    "Keep one dimension where squeeze() can meet a single element",
    why="""`squeeze()` always left one dimension in 0.3. Today one hit of `nonzero()`, or a batch of one, becomes
    0-dim: it has no length, and as an index it drops a dimension.""",
    before="hits = (torch.rand(5) > 0.5).nonzero().squeeze()",
    after="hits = (torch.rand(5) > 0.5).nonzero().squeeze(1)",
    releases=ONLY_0_3,
)

OPEN = "if this tensor can have a single element, squeezing it leaves no dimension today"


@rule.on_call("squeeze")
def squeeze(code: Code, call: CallSite) -> Answer:
    known = code.tensor(call)
    if not known or call.receiver is None or call.args or call.node.keywords or is_reshaped_at_once(code, call.node):
        return None
    if not known.all(lambda value: value.is_tensor) and not call.is_from("torch"):
        is_open = looks_like_a_tensor(code, call.receiver) or is_used_as_tensor(code, call.node)
        return undecided(call.node, OPEN) if is_open else None
    shape = known.one.shape
    message = f"with one element, squeezing this tensor {shapes.spell(shape)} leaves no dimension today"
    if known.all(lambda value: value.is_zero_dim):
        return None
    is_batch = shape is not None and len(shape) > 1 and shape[0] != 1 and set(shape[1:]) == {1}
    if shape is not None and (is_batch or [dim for dim in shape if dim != 1] == [None]):
        if code.is_only_observed(call.receiver, lambda value: has_ones_as(value, shape)):
            return fixed(call.node, message, code.edit.wrap(call.node, "{torch}.atleast_1d({it})"))
        if len(shape) == 1:
            return fixed(call.node, message, code.edit.replace(call.node, "{x}", x=call.receiver))
        if len(shape) == 2:
            return fixed(call.node, message, code.edit.add_argument(call.node, str(shape.index(1))))
        return fixed(call.node, message, code.edit.replace(call.node, "{x}.flatten()", x=call.receiver))
    has_many = known.all(lambda value: any(dim not in (1, None) for dim in value.shape or ()))
    if has_many and not code.relied(call.node, rule.name):
        return None
    return fixed(call.node, message, code.edit.wrap(call.node, "{torch}.atleast_1d({it})"))


def has_ones_as(value: Value, shape: Shape) -> bool:
    return value.shape is not None and [dim == 1 for dim in value.shape] == [dim == 1 for dim in shape]


@rule.harmless_if
def is_reshaped_at_once(code: Code, node: ast.AST) -> bool:
    return code.call_on(node, "atleast_1d", "view", "reshape", "view_as", "expand", "expand_as", "item") is not None


@rule.on_unanswered
def seen_in_a_run(code: Code, node: ast.AST) -> Answer:
    if not code.call(node, "squeeze") or not code.of(node).all(lambda value: value.is_tensor):
        return None
    message = "with one element, squeezing leaves no dimension today"
    return fixed(node, message, code.edit.wrap(node, "{torch}.atleast_1d({it})"))
