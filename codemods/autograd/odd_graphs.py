"""Rare things to do to a Variable or its graph, which raise today or end otherwise."""

import ast

from codemods.api import seen_in_runs
from codemods.scalars.consumers import is_key
from migrate.facts import Mark, Value, shapes
from migrate.rewrite import Answer, CallSite, Code, review, undecided
from migrate.rewrite.usage import assigned_value, definition

on, on_call = seen_in_runs.other_difference.on, seen_in_runs.other_difference.on_call


def learns(value: Value) -> bool:
    return value.is_tensor and value.has(Mark.GRAD)


def is_leaf(code: Code, node: ast.expr) -> bool:
    made = code.call(definition(code, node))
    return made is not None and made.keyword("requires_grad") is not None and code.of(node).all(learns)


@on(ast.Attribute, named=["data"])
def data(code: Code, node: ast.Attribute) -> Answer:
    parent, stored = code.parent(node), assigned_value(code, node)
    if stored and code.of(node.value).all(learns) and code.of(stored).all(lambda value: value.is_integer_tensor):
        return review(node, "what requires a gradient cannot be given integers today")
    if code.is_0_3 and isinstance(parent, ast.Compare) and isinstance(parent.ops[0], ast.Is | ast.IsNot):
        if all(code.of(side).all(lambda value: value.is_tensor) for side in (parent.left, parent.comparators[0])):
            return review(parent, ".data was always the same object, and is a new one each time today; use is_set_to")
    is_identity = (call := code.call(parent)) is not None and call.library == "builtins.id"
    if code.is_0_3 and (is_identity or is_key(code, node)) and code.of(node.value).has_tensor:
        message = ".data was always the same object, and is a new one each time today; tell tensors apart by data_ptr()"
        return review(node, message, code.edit.replace(parent if is_identity else node, "{x}.data_ptr()", x=node.value))
    return None


@on_call("zero_", "fill_", "copy_", "add_", "sub_", "mul_", "div_", "clamp_", "normal_", "uniform_")
def write_to_part_of_leaf(code: Code, call: CallSite) -> Answer:
    if not isinstance(call.receiver, ast.Subscript) or not is_leaf(code, call.receiver.value):
        return None
    return undecided(call.node, "writing to a part of a leaf raises today, unless gradients are off")


@on_call("detach_")
def detach_a_view(code: Code, call: CallSite) -> Answer:
    if not code.is_0_3 or call.receiver is None or not code.tensor(call):
        return None
    made = definition(code, call.receiver)
    is_part = isinstance(made, ast.Subscript) and code.of(made.value).has_tensor
    if not is_part and not code.call(made, "view", "t", "transpose", "squeeze", "unsqueeze", "narrow"):
        return None
    return review(call.node, "a view cannot be detached in place today; assign the result of detach()")


@on_call("deepcopy")
def copied_gradient(code: Code, call: CallSite) -> Answer:
    if call.library != "copy.deepcopy" or not call.args or not is_leaf(code, call.args[0]):
        return None
    return undecided(call.node, "deepcopy left the gradient behind, and copies it today if there is one")


@on_call("backward")
def backward(code: Code, call: CallSite) -> Answer:
    if not code.is_0_3 or call.receiver is None or not code.tensor(call) or code.facts.ran(call.node):
        return None
    output, given = code.of(call.receiver).one, code.of(call.arg(0, "gradient")).one
    if output.shape and given.shape and not output.is_zero_dim and None not in output.shape + given.shape:
        if output.shape != given.shape:
            sizes = f"a gradient {shapes.spell(given.shape)} was broadcast to an output {shapes.spell(output.shape)}"
            return review(call.node, f"{sizes}; today the shapes must be equal")
    start = definition(code, call.receiver)
    while (step := code.call(start, "sum", "mean", "float", "double")) and step.receiver:
        start = definition(code, step.receiver)
    if code.of(start).all(lambda value: value.is_mask):
        return review(call.node, "this depends on its inputs only through a comparison, so today it has no graph")
    return None
