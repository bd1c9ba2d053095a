"""How a mask is used."""

import ast

from codemods.searching import is_named_in, may_be_loaded
from migrate.facts import TORCH_ONLY, DType, Value
from migrate.rewrite import Code, Project
from migrate.rewrite.operation import operation
from migrate.rewrite.usage import indexed_by, is_condition, uses

MASKED = (
    "masked_fill",
    "masked_fill_",
    "masked_select",
    "masked_scatter",
    "masked_scatter_",
    "masked_copy_",
    "masked_copy",
)
ZERO_TESTS = {("gt", 0), ("ge", 1), ("ne", 0), ("eq", 0), ("lt", 1), ("le", 0)}


def makes_bytes(project: Project) -> bool:
    """Whether a mask of unknown origin could be a real uint8 tensor."""
    words = "ByteTensor", "uint8"
    return any(project.calls("byte")) or is_named_in(project, *words) or may_be_loaded(project, ".byte", *words)


def may_be_mask(value: Value) -> bool:
    """A comparison of unknown operands counts, as it is a mask if they are tensors."""
    return value.dtype is DType.MASK and (value.is_tensor or value.is_unknown)


def must_be_bool(code: Code, node: ast.expr) -> bool:
    """Whether torch takes only a mask here."""
    parent = code.parent(node)
    call = code.call(code.parent(parent) if isinstance(parent, ast.keyword) else parent)
    if call is None or call.is_ours:
        return False
    return (call.name in MASKED and call.arg(0, "mask") is node) or (
        call.library == "torch.where" and call.receiver is node
    )


def is_used_as_tensor(code: Code, node: ast.expr, steps: int = 0) -> bool:
    """Whether it, or something computed from it and from numbers, meets what only a tensor can."""
    for place in uses(code, node):
        parent = code.parent(place)
        if must_be_bool(code, place) or code.call_on(place, *TORCH_ONLY):
            return True
        if isinstance(parent, ast.Compare | ast.BinOp) and steps < 3:
            others = [side for side in ast.iter_child_nodes(parent) if isinstance(side, ast.expr) and side is not place]
            if all(code.of(side).all(lambda v: v.is_number) for side in others) and is_used_as_tensor(
                code, parent, steps + 1
            ):
                return True
    return False


def only_truth_matters(code: Code, node: ast.expr, steps: int = 0) -> bool:
    """Whether every use asks only which elements are not zero."""
    places = uses(code, node)
    return bool(places) and steps < 6 and all(_tests_truth(code, place, steps) for place in places)


def _tests_truth(code: Code, node: ast.expr, steps: int) -> bool:
    if subscript := indexed_by(code, node):
        return code.of(subscript.value).all(lambda value: value.is_tensor)
    if must_be_bool(code, node) or is_condition(code, node) or code.call_on(node, "nonzero", "any", "all", "bool"):
        return True
    if view := code.call_on(node, "view", "unsqueeze", "squeeze", "expand", "expand_as", "t", "contiguous"):
        return only_truth_matters(code, view.node, steps + 1)
    method = code.call_on(node)
    found = operation(code, method.node if method else code.parent(node))
    if found is None or not isinstance(found.node, ast.expr):
        return False
    if found.name == "add" and found.a.all(lambda value: value.selects) and found.b.all(lambda value: value.selects):
        return only_truth_matters(code, found.node, steps + 1)
    return found.left is node and (found.name, found.b.const) in ZERO_TESTS
