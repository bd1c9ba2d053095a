"""Places at which only a run can tell whether the order of forward, backward and step matters."""

import ast
from collections.abc import Iterator

from codemods.autograd import saved_tensors
from codemods.optimisers import weight_decay_grad
from migrate.facts import Kind, Mark
from migrate.rewrite import Answer, CallSite, Code, undecided
from migrate.rewrite.usage import assigned_value


def after(code: Code, node: ast.AST, name: str) -> Iterator[ast.Attribute]:
    """The attributes of this name that follow `node` in its function."""
    start, scope = code.source.span(node).end, code.scope(node)
    found = code.source.named(ast.Attribute, name)
    return (each for each in found if code.scope(each) is scope and code.source.span(each).start >= start)


def is_between_forward_and_backward(code: Code, node: ast.AST) -> bool:
    here = code.source.span(node).start
    for backward in after(code, node, "backward"):
        if isinstance(loss := backward.value, ast.Name):
            stores = (name for name in code.source.scopes.mentions(loss) if isinstance(name.ctx, ast.Store))
            starts = [
                start for name in stores if (start := code.source.span(name).start) < code.source.span(loss).start
            ]
            if starts and max(starts) < here:
                return True
    return False


def is_optimiser(code: Code, node: ast.expr | None, kind: str = "") -> bool:
    prefix = f"torch.optim.{kind}"
    return code.of(node).any(lambda v: v.kind is Kind.OBJECT and v.const.startswith(prefix) and "lr_" not in v.const)


@saved_tensors.data_swap.on(ast.Attribute, named=["data"])
def swap(code: Code, node: ast.Attribute) -> Answer:
    if assigned_value(code, node) is None or not code.of(node.value).any(lambda value: value.has(Mark.GRAD)):
        return None
    message = "if the backward pass below needs this tensor, it used the old values, and uses the new ones today"
    return undecided(node, message) if is_between_forward_and_backward(code, node) else None


@saved_tensors.step_before_backward.on_call("step")
def early_step(code: Code, call: CallSite) -> Answer:
    if not is_optimiser(code, call.receiver) or not is_between_forward_and_backward(code, call.node):
        return None
    return undecided(call.node, "if the backward pass below goes through these weights, it raises today")


@weight_decay_grad.rule.on_call("step")
def gradient_after_decay(code: Code, call: CallSite) -> Answer:
    if not is_optimiser(code, call.receiver, "SGD"):
        return None
    built = filter(None, (origin for origin in code.of(call.receiver).origins if isinstance(origin, ast.Call)))
    if not any(len(made.args) > 4 or any(k.arg in ("weight_decay", None) for k in made.keywords) for made in built):
        return None
    later = [*after(code, call.node, "grad"), *after(code, call.node, "zero_grad")]
    first = min(later, key=lambda node: code.source.span(node).start, default=None)
    if first is None or first.attr != "grad":
        return None
    return undecided(first, "SGD added its weight decay to the gradients of its parameters, and no longer does")
