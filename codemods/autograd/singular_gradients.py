"""Gradients that differ only at single points, where no short form gives the old one."""

import ast

from codemods.autograd import gradients
from codemods.losses.calls import is_applied
from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, note, undecided

AT_A_POINT = {
    "max": "where several elements tie for max() or min(), each got the whole gradient; today they share it",
    "std": "the gradient of std() over equal values was NaN, and is 0 today",
}
AT_A_POINT["min"] = AT_A_POINT["max"]


@gradients.gradient_at_tie.on_call(*AT_A_POINT)
def reduction(code: Code, call: CallSite) -> Answer:
    is_whole = call.name == "std" or not (call.args or call.node.keywords)
    return undecided(call.node, AT_A_POINT[call.name]) if is_whole and gradients.learns(code, call) else None


@gradients.gradient_at_tie.on_call("l1_loss", "L1Loss")
def absolute_error(code: Code, call: CallSite) -> Answer:
    message = "where input and target are equal, the L1 loss had the gradient of a positive error, and has 0 today"
    may_learn = any(code.of(each).any(lambda value: value.has(Mark.GRAD) or value.is_unknown) for each in call.args)
    return (
        note(call.node, message)
        if is_applied(call) and (may_learn or code.relied(call.node, "gradient-at-tie"))
        else None
    )


@gradients.gradient_at_tie.on(ast.BinOp)
def zeroth_power(code: Code, node: ast.BinOp) -> Answer:
    if not isinstance(node.op, ast.Pow) or code.of(node.right).const != 0:
        return None
    learns = code.of(node.left).any(lambda value: value.has(Mark.GRAD))
    return undecided(node, "the gradient of 0 ** 0 was NaN, and is 0 today") if learns else None
