import ast

from codemods.scalars.consumers import cannot_tell
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.usage import uses

rule = Rule(
    "clip-grad-norm",
    "Take the number out of what gradient clipping returns",
    why="Clipping returned the total norm as a Python float. Today it is a 0-dim tensor.",
    before="log = {'norm': nn.utils.clip_grad_norm_(nn.Linear(2, 2).parameters(), 5)}",
    after="log = {'norm': nn.utils.clip_grad_norm_(nn.Linear(2, 2).parameters(), 5).item()}",
)


@rule.on_call("clip_grad_norm", "clip_grad_norm_")
def clip(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch.nn.utils", "torch.nn.utils.clip_grad") or takes_a_tensor(code, call.node):
        return None
    return fixed(call.node, "the norm was a float, and is a 0-dim tensor today", code.edit.append(call.node, ".item()"))


@rule.harmless_if
def takes_a_tensor(code: Code, node: ast.expr) -> bool:
    return cannot_tell(code, node, through_variables=True) or any(code.call_on(place) for place in uses(code, node))
