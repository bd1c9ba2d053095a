import ast

from codemods.masks.casts import AS_BYTES, COMPLEMENT, as_bytes, complemented, was_only_seen_as_mask
from codemods.masks.consumers import is_used_as_tensor, may_be_mask, must_be_bool, only_truth_matters
from codemods.rebinding import rebind
from codemods.scalars.consumers import is_converted, is_formatted
from codemods.suspecting import looks_like_a_mask, looks_like_floats
from migrate.facts import Fact
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, fixed_if, review, undecided
from migrate.rewrite.operation import Operation, operation
from migrate.rewrite.usage import assigned_value, definition, is_condition, is_only_used, is_written, uses

rule = Rule(
    "mask-arithmetic",
    "Keep arithmetic on the result of a comparison in bytes",
    why="""Comparisons gave uint8, so `a + b` counted and `1 - a` negated. Today they give bool: `+` is "or",
    subtraction raises, and a number turns the result into int64. A sum that is only tested against zero is left
    alone.""",
    before="""
        error = torch.rand(4)
        grade, wrong = (error < 0.5) + (error < 0.1), 1 - (error < 0.5)
    """,
    after="""
        error = torch.rand(4)
        grade, wrong = (error < 0.5).byte() + (error < 0.1), ~(error < 0.5)
    """,
    also_cured_by=("narrow-sum", "mask-as-type", "byte-invert", "scalar-cast", "mask-to-numpy"),
)

MESSAGE = "this is the result of a comparison, which was uint8 and is bool today"


def has_mask(known: Fact) -> bool:
    return known.any(lambda value: value.is_mask)


def is_mask(known: Fact) -> bool:
    """`.byte()` is harmless on those that are uint8 already."""
    return known.all(lambda value: value.selects)


@rule.on(ast.BinOp)
def complement(code: Code, node: ast.BinOp) -> Answer:
    if not isinstance(node.op, ast.Sub) or code.of(node.left).const != 1:
        return None
    known = code.of(node.right)
    selects = any(must_be_bool(code, place) for place in uses(code, node))
    if known.all(may_be_mask) and (has_mask(known) or is_used_as_tensor(code, node)):
        return fixed(node, f"1 - mask raises today; {MESSAGE}", complemented(code, node))
    if has_mask(known) or (selects and not is_mask(known)):
        message = "1 - mask raises today where the mask is bool"
        if not selects and (not is_mask(known) or was_only_seen_as_mask(code, node.right)):
            return fixed(node, message, code.edit.replace(node, "one_minus({x})", COMPLEMENT, x=node.right))
        return fixed(node, message, code.edit.replace(node, "{mask} == 0", mask=node.right))
    if looks_like_a_mask(code, node.right) and not looks_like_floats(code, node):
        return undecided(node, "if this is the result of a comparison, 1 - mask raises today")
    return None


@rule.on_operation()
def arithmetic(code: Code, found: Operation) -> Answer:
    node = found.node
    if found.name not in ("add", "sub", "mul", "div") or not (has_mask(found.a) or has_mask(found.b)):
        return None
    if found.name == "sub" and found.a.const == 1:
        return None
    sides = needing_bytes(code, found)
    if not sides:
        return None
    proven = all(is_mask(found.a if side is found.left else found.b) for side in sides)
    if not found.in_place or found.left not in sides:
        return fixed_if(proven, node, MESSAGE, *(as_bytes(code, side) for side in sides))
    if (
        isinstance(node, ast.AugAssign)
        and isinstance(node.target, ast.Name)
        and not was_only_seen_as_mask(code, node.target)
        and (edit := rebind(code, node, ".byte()"))
    ):
        return fixed_if(proven, node, MESSAGE, edit, *(as_bytes(code, side) for side in sides[1:]))
    if isinstance(node, ast.AugAssign) and isinstance(name := node.target, ast.Name) and proven:
        if edit := code.edit.insert_before(node, f"{name.id} = bool_as_byte({name.id})"):
            helper = code.edit.replace(name, name.id, AS_BYTES)
            return fixed(node, MESSAGE, edit, helper, *(as_bytes(code, side) for side in sides[1:]))
    return where_it_is_made(code, node, found.left, f"{MESSAGE}; it is changed in place")


@rule.on(ast.BinOp)
def sum_of_comparisons(code: Code, node: ast.BinOp) -> Answer:
    """Comparisons of unknowns are masks if what comes of them is used as a tensor."""
    sides = [code.of(node.left), code.of(node.right)]
    if not isinstance(node.op, ast.Add) or not all(
        side.all(lambda v: v.is_unknown and may_be_mask(v)) for side in sides
    ):
        return None
    counts = is_used_as_tensor(code, node) and not only_truth_matters(code, node)
    return fixed(node, MESSAGE, as_bytes(code, node.left)) if counts else None


@rule.on(ast.BinOp)
def possible_masks(code: Code, node: ast.BinOp) -> Answer:
    if not isinstance(node.op, ast.Add | ast.Sub) or not looks_like_a_mask(code, node.left):
        return None
    if not looks_like_a_mask(code, node.right) or only_truth_matters(code, node) or sum_of_comparisons(code, node):
        return None
    return undecided(node, "if these are results of comparisons, + counted and is 'or' today, and - raises")


def where_it_is_made(code: Code, node: ast.AST, mask: ast.expr, message: str) -> Answer:
    made = definition(code, mask)
    if isinstance(made, ast.Compare | ast.Call | ast.BinOp) and is_mask(code.of(made)):
        return fixed(node, message, as_bytes(code, made))
    return review(node, f"{message}, so add .byte() where it is made")


def needing_bytes(code: Code, found: Operation) -> list[ast.expr]:
    masks = [side for side, known in ((found.left, found.a), (found.right, found.b)) if has_mask(known)]
    other = found.b if masks[0] is found.left else found.a
    if found.name in ("sub", "div"):
        return masks
    if other.all(lambda value: value.is_number):
        starts_a_total = found.name == "add" and (other.const == 0 or (found.in_place and found.left not in masks))
        return [] if starts_a_total else masks
    if found.name == "mul" or (
        len(masks) == 1 and not other.any(lambda value: may_be_mask(value) or value.dtype is None)
    ):
        return []
    result = found.left if isinstance(found.node, ast.AugAssign) else found.node
    return [] if isinstance(found.node, ast.expr) and only_truth_matters(code, result) else masks[:1]  # type: ignore[arg-type]


@rule.on(ast.UnaryOp)
def negation(code: Code, node: ast.UnaryOp) -> Answer:
    if isinstance(node.op, ast.USub) and has_mask(known := code.of(node.operand)):
        return fixed_if(is_mask(known), node, MESSAGE, as_bytes(code, node.operand))
    return None


@rule.on_call("dot", "mm", "bmm", "mv", "matmul", "topk", "argmax", "argmin", "kthvalue", "median", "abs", "clamp")
def numeric_method(code: Code, call: CallSite) -> Answer:
    operands = [call.receiver, *call.args[:1]] if code.tensor(call) else []
    masks = [operand for operand in operands if operand and has_mask(code.of(operand))]
    return [fixed_if(is_mask(code.of(mask)), mask, MESSAGE, as_bytes(code, mask)) for mask in masks]


@rule.on(ast.Subscript)
@rule.on(ast.Call, named=["fill_", "masked_fill_"])
def stored_number(code: Code, node: ast.Subscript | ast.Call) -> Answer:
    if isinstance(node, ast.Subscript):
        mask, value = node.value, assigned_value(code, node)
    elif (call := code.call(node)) and call.receiver and call.args:
        mask, value = call.receiver, call.args[-1]
    else:
        return None
    if value is None or code.of(value).const in (None, 0, 1) or not has_mask(code.of(mask)):
        return None
    return where_it_is_made(code, node, mask, f"{MESSAGE}; it must hold {code.text(value)}")


@rule.on(ast.Subscript)
def stored_in_bytes(code: Code, node: ast.Subscript) -> Answer:
    """An assignment casts its value, unless a tensor or a list is the index."""
    value = assigned_value(code, node)
    if value is None or not has_mask(code.of(value)) or not code.of(node.value).any(lambda each: each.is_byte):
        return None
    indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    parts = (code.of(each) for each in indices if not isinstance(each, ast.Slice | ast.Constant))
    if all(known.all(lambda each: each.is_number) for known in parts):
        return None
    proven = is_mask(code.of(value)) and code.of(node.value).all(lambda each: each.is_byte)
    return fixed_if(proven, node, f"{MESSAGE}; it is stored in a ByteTensor", as_bytes(code, value))


@rule.harmless_if
def needs_no_bytes(code: Code, node: ast.AST) -> bool:
    masks = code.facts.operands(node, "mask")
    if masks and all(code.of(mask).all(lambda value: value.is_byte) for mask in masks):
        return True  # an edit where it is made keeps it in bytes
    if call := code.call(node, "item"):
        return is_only_used(code, call.node, lambda place: takes_a_bool(code, place))
    if (call := code.call(node)) and call.library == "builtins.sum" and not masks:
        return True  # a list of masks, whose sum starts from a number and so counts today too
    found = operation(code, node)
    if found is None or found.name != "add" or not isinstance(node, ast.expr):
        return False
    return only_truth_matters(code, node) or 0 in (found.a.const, found.b.const)


def takes_a_bool(code: Code, node: ast.expr) -> bool:
    """Python counts with True as with 1. Only its text is another."""
    parent = code.parent(node)
    is_computed = isinstance(parent, ast.BinOp | ast.AugAssign | ast.Compare) and not is_formatted(code, node)
    return is_computed or is_condition(code, node) or is_converted(code, node)


@rule.on_unanswered
def seen_in_a_run(code: Code, node: ast.AST) -> Answer:
    masks = code.facts.operands(node, "mask")
    if any(is_written(code, mask) or not is_mask(code.of(mask)) for mask in masks) or isinstance(node, ast.AugAssign):
        return None
    return [fixed(mask, MESSAGE, as_bytes(code, mask)) for mask in masks]
