"""Operations whose values are the same and whose gradients are not."""

import ast

from codemods.defaults import write_out
from codemods.searching import last_name, parameter_names
from migrate.facts import Mark
from migrate.rewrite import ONLY_0_3, ONLY_0_4, Answer, CallSite, Code, Release, Rule, fixed, note, review
from migrate.rewrite.usage import is_pure, uses

gradient_at_tie = Rule(
    "gradient-at-tie",
    "Keep the gradient of clamp, max and min where both sides are equal",
    why="""At a tie, `max(a, b)` and `min(a, b)` gave the whole gradient to `b`, and today the two share it. At a
    bound, `clamp` passed the gradient in 0.4.1, and in 0.3 if it had both bounds; otherwise it stopped it. torch 2.13
    always passes it and 2.14 always stops it, and the edits are right on both. That matters where values are exactly
    zero, as after a ReLU, or where a parameter starts at a bound.""",
    before="hinge = Variable(torch.zeros(3), requires_grad=True).clamp(min=0)",
    after="hinge = Variable(torch.zeros(3), requires_grad=True).relu()",
)

integer_gradient = Rule(
    "integer-gradient",
    "Keep the gradient that passed through an integer cast",
    why="""In 0.3 `x.long().float()` passed the gradient straight through, which quantisers relied on. Today it stops
    it.""",
    before="""
        x = Variable(torch.rand(3) * 4, requires_grad=True)
        level = x.long().float()
    """,
    after="""
        x = Variable(torch.rand(3) * 4, requires_grad=True)
        level = x + (x.trunc() - x).detach()
    """,
    releases=ONLY_0_3,
)

tensor_copy = Rule(
    "tensor-copy",
    "Keep the graph that torch.tensor(x) kept",
    why="In 0.4 `torch.tensor(x)` of a tensor was a differentiable copy. Today it detaches.",
    before="copy = torch.tensor(torch.rand(3, requires_grad=True))",
    after="copy = torch.rand(3, requires_grad=True).clone()",
    releases=ONLY_0_4,
)


sparse_gradient = Rule(
    "sparse-gradient",
    "Keep gradients from flowing into the values of a sparse tensor",
    why="""Building a sparse tensor cut its values off from the graph, so what made them never learnt through it.
    Today the gradient flows. That is probably what the author wanted; the old result is kept.""",
    before="edges = torch.sparse_coo_tensor(torch.LongTensor([[0, 1]]), torch.rand(2, requires_grad=True), (2,))",
    after="edges = torch.sparse_coo_tensor(torch.LongTensor([[0, 1]]), torch.rand(2, requires_grad=True).detach(), (2,))",
    releases=ONLY_0_4,
)


variable_gradient = Rule(
    "variable-gradient",
    "Keep the graph that a backward pass kept because it was given a Variable",
    why="""Passing a Variable to `backward` implied `create_graph=True` in 0.3, so the same output could be
    differentiated again. Today the graph is freed. It takes `--run` to find this.""",
    before="""
        y = Variable(torch.rand(2), requires_grad=True).exp()
        y.backward(Variable(torch.ones(2)))
        y.backward(Variable(torch.ones(2)))
    """,
    after="""
        y = Variable(torch.rand(2), requires_grad=True).exp()
        y.backward(Variable(torch.ones(2)), retain_graph=True)
        y.backward(Variable(torch.ones(2)))
    """,
    releases=ONLY_0_3,
    needs_run=True,
)


@variable_gradient.on_call("backward")
def backward(code: Code, call: CallSite) -> Answer:
    message = "given a Variable, backward kept the graph, which is used again"
    return (
        write_out(code, call, None, "retain_graph=True", message)
        if code.relied(call.node, variable_gradient.name)
        else None
    )


def learns(code: Code, call: CallSite) -> bool:
    return code.of(call.receiver).any(lambda value: value.is_tensor and value.has(Mark.GRAD))


CLAMP = '''
def inclusive_clamp(x, min=None, max=None):
    """Like clamp, but the gradient also passes where x is exactly at a bound, as it did before torch 2.14."""
    clamped = x.clamp(min, max)
    return x.where(clamped == x, clamped)
'''


@gradient_at_tie.on_call("clamp")
def clamp(code: Code, call: CallSite) -> Answer:
    """The result is right on the torch that passes the gradient at a bound, and on the one that stops it."""
    was_seen = code.relied(call.node, gradient_at_tie.name)
    in_helper = getattr(code.scope(call.node), "name", "") == "inclusive_clamp"
    if call.receiver is None or call.is_opaque or in_helper or not (was_seen or learns(code, call)):
        return None
    low, high = call.arg(0, "min"), call.arg(1, "max")
    if code.project.release is Release.V0_4_1 or (code.is_0_3 and low and high):
        message = "clamp passed the gradient where a value was exactly at a bound, and from torch 2.14 on stops it"
        if call.keyword("out", "input") or not (was_seen or _is_parameter(code, call.receiver)):
            return note(call.node, message)
        bounds = {name: bound for name, bound in (("min", low), ("max", high)) if bound}
        arguments = "{min}, {max}" if low and high else "min={min}" if low else "max={max}"
        template = f"inclusive_clamp({{x}}, {arguments})"
        return fixed(call.node, message, code.edit.replace(call.node, template, CLAMP, x=call.receiver, **bounds))
    message = "clamp stopped the gradient where a value was exactly at a bound, and up to torch 2.13 passes it"
    if high is None and code.of(low).const == 0:
        edit = code.edit.replace(call.node, "{x}.relu()" if call.is_method else "{torch}.relu({x})", x=call.receiver)
        return fixed(call.node, message, edit)
    if not was_seen:
        return note(call.node, message)
    template = "{torch}.nn.functional.hardtanh({x}, {low}, {high})"
    edit = code.edit.replace(
        call.node, template, x=call.receiver, low=low or "-float('inf')", high=high or "float('inf')"
    )
    return fixed(call.node, message, edit)


def _is_parameter(code: Code, node: ast.expr) -> bool:
    """A guess by name. Parameters start at round numbers and get clipped, so they do meet their bounds."""
    return last_name(node) in code.project.survey(parameter_names)


@gradient_at_tie.on_call("max", "min")
def extreme(code: Code, call: CallSite) -> Answer:
    a, b = call.receiver, call.arg(0)
    if a is None or b is None or not code.of(b).all(lambda value: value.is_tensor) or call.node.keywords:
        return None
    if not any(code.of(side).any(lambda value: value.has(Mark.GRAD)) for side in (a, b)):
        return None
    is_bound = any(
        code.of(side).all(lambda value: value.has(Mark.FRESH) and not value.has(Mark.GRAD)) for side in (a, b)
    )
    if (is_bound or code.relied(call.node, gradient_at_tie.name)) and is_pure(a) and is_pure(b):
        edit = code.edit.replace(
            call.node, f"{{torch}}.where({{a}} {'>' if call.name == 'max' else '<'} {{b}}, {{a}}, {{b}})", a=a, b=b
        )
        return fixed(call.node, "at a tie the second operand got the whole gradient; today each gets half", edit)
    return note(
        call.node, "where the operands of max or min tie, the second got the whole gradient; today each gets half"
    )


@integer_gradient.on_call("long", "int")
def cast(code: Code, call: CallSite) -> Answer:
    if not call.is_method or call.receiver is None or not learns(code, call):
        return None
    message = "the gradient passed through this cast in 0.3, and stops here today"
    if (back := code.call_on(call.node, "float")) and is_pure(call.receiver):
        edit = code.edit.replace(back.node, "{x} + ({x}.trunc() - {x}).detach()", x=call.receiver)
        return fixed(call.node, message, edit)
    return review(call.node, message) if any(code.call_on(place, "float") for place in uses(code, call.node)) else None


@tensor_copy.on_call("tensor")
def copy(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch") or call.receiver is None or not learns(code, call):
        return None
    message = "torch.tensor kept the graph of its argument, and detaches it today"
    moves = {keyword.arg or "": keyword.value for keyword in call.node.keywords}
    if call.args or moves.keys() - {"dtype", "device"} or not code.of(call.receiver).all(lambda value: value.is_tensor):
        return review(call.node, f"{message}; use clone() and to()")
    if moves:
        template = "{x}.to(" + "".join(f"{name}={{{name}}}, " for name in moves) + "copy=True)"
        return fixed(call.node, message, code.edit.replace(call.node, template, x=call.receiver, **moves))  # type: ignore[arg-type]
    return fixed(call.node, message, code.edit.replace(call.node, "{x}.clone()", x=call.receiver))


@sparse_gradient.on_call("sparse_coo_tensor", "FloatTensor", "DoubleTensor")
def sparse(code: Code, call: CallSite) -> Answer:
    is_sparse = call.library == "torch.sparse_coo_tensor" or call.is_from("torch.sparse", "torch.cuda.sparse")
    values = call.arg(0 if call.receiver else 1, "values")
    if not is_sparse or values is None or not code.of(values).any(lambda value: value.has(Mark.GRAD)):
        return None
    message = "no gradient reached these values, which looks like a bug; it is kept, as today one would"
    return fixed(values, message, code.edit.append(values, ".detach()"))
