import ast

from migrate.facts import Mark, shapes
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "squeeze-to-scalar",
    "Keep one dimension where squeeze() can meet a single element",
    why="""`squeeze()` always left one dimension in 0.3. Today one hit of `nonzero()`, or a batch of one, becomes
    0-dim: it has no length, and as an index it drops a dimension.""",
    before="hits = (torch.rand(5) > 0.5).nonzero().squeeze()",
    after="hits = (torch.rand(5) > 0.5).nonzero().squeeze(1)",
    releases=ONLY_0_3,
)


@rule.on_call("squeeze")
def squeeze(code: Code, call: CallSite) -> Answer:
    known = code.tensor(call)
    if not known or call.receiver is None or call.args or call.node.keywords or not known.all(lambda v: v.is_tensor):
        return None
    if is_reshaped_at_once(code, call.node):
        return None
    shape = known.one.shape
    message = f"with one element, squeezing this {shapes.spell(shape)} leaves no dimension today"
    if known.all(lambda value: value.is_zero_dim):
        return None
    is_batch = shape is not None and len(shape) > 1 and shape[0] != 1 and set(shape[1:]) == {1}
    if shape is not None and (is_batch or [dim for dim in shape if dim != 1] == [None]):
        if len(shape) == 1:
            return fixed(call.node, message, code.edit.replace(call.node, "{x}", x=call.receiver))
        if len(shape) == 2:
            return fixed(call.node, message, code.edit.add_argument(call.node, str(shape.index(1))))
        return fixed(call.node, message, code.edit.replace(call.node, "{x}.flatten()", x=call.receiver))
    one_hit = known.any(lambda value: value.has(Mark.SELECTED) and all(dim in (1, None) for dim in value.shape or ()))
    if one_hit or known.any(lambda value: shapes.numel(value.shape) == 1) or code.relied(call.node, rule.name):
        return fixed(call.node, message, code.edit.wrap(call.node, "{torch}.atleast_1d({it})"))
    return None


@rule.harmless_if
def is_reshaped_at_once(code: Code, node: ast.AST) -> bool:
    return code.call_on(node, "atleast_1d", "view", "reshape", "view_as", "expand", "expand_as", "item") is not None


@rule.on_unanswered
def seen_in_a_run(code: Code, node: ast.AST) -> Answer:
    if not code.call(node, "squeeze") or not code.of(node).all(lambda value: value.is_tensor):
        return None
    message = "with one element, squeezing leaves no dimension today"
    return fixed(node, message, code.edit.wrap(node, "{torch}.atleast_1d({it})"))
