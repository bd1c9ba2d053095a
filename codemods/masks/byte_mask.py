import ast

from codemods.masks.bool_at_origin import made_as_bool
from codemods.masks.casts import as_bool_index
from codemods.masks.consumers import MASKED, makes_bytes, may_be_mask, only_truth_matters
from migrate.facts import Value
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, undecided
from migrate.rewrite.usage import definition, index_parts, indexed_by

rule = Rule(
    "byte-mask",
    "Turn a uint8 mask into bool where only bool is accepted",
    why="""Masks were uint8. Today `masked_fill`, `masked_select`, `masked_scatter`, `where` and assignment through a
    mask take only bool. A mask that is used for nothing else becomes bool where it is made; any other is cast where
    it is used. Reading through a uint8 mask still works and is left alone.""",
    before="scores = torch.rand(3).masked_fill_(torch.ByteTensor([1, 0, 1]), 0)",
    after="scores = torch.rand(3).masked_fill_(torch.BoolTensor([1, 0, 1]), 0)",
)


@rule.on_call(*MASKED, "where")
def masked_call(code: Code, call: CallSite) -> Answer:
    if call.name == "where":
        return as_bool(code, call.receiver, True) if call.library == "torch.where" else None
    return as_bool(code, call.arg(0, "mask"), True) if code.tensor(call) else None


@rule.on(ast.Subscript)
def assignment(code: Code, node: ast.Subscript) -> Answer:
    if not isinstance(node.ctx, ast.Store) or not code.of(node.value).all(lambda v: v.is_tensor or v.is_unknown):
        return None
    return next(filter(None, (as_bool(code, part, False) for part in index_parts(node))), None)


@rule.on_call("byte", "ByteTensor")
def origin(code: Code, call: CallSite) -> Answer:
    edit = code.project.survey(made_as_bool).get(call.node)
    return fixed(call.node, "this is used only as a mask, which must be bool today", edit) if edit else None


def as_bool(code: Code, mask: ast.expr | None, is_surely_a_mask: bool) -> Answer:
    if mask is None:
        return None
    known = code.of(mask)
    bytes_ = known.where(lambda value: value.is_byte)
    if bytes_.all(lambda value: value.origins and value.origins <= code.project.survey(made_as_bool).keys()):
        if known.all(lambda value: value.selects):
            return None
    if known.any(lambda value: value.is_byte and not is_left_as_bool(code, value)):
        message = "this mask is uint8, and must be bool today"
        if not is_surely_a_mask and not known.all(lambda value: value.selects):
            return undecided(indexed_by(code, mask) or mask, "if this index is a uint8 mask, it must be bool today")
    else:
        unknown = known.any(lambda value: (value.is_tensor or value.is_unknown) and value.dtype is None)
        negated = isinstance(written := definition(code, mask), ast.UnaryOp) or is_complement(written)
        if negated or not (is_surely_a_mask and unknown and code.project.survey(makes_bytes)):
            return None
        message = "this mask can be uint8, and must be bool today"
    cast = code.call(mask, "byte")
    if cast and code.of(cast.receiver).all(lambda value: may_be_mask(value) or value.is_integer_tensor):
        return fixed(mask, message, code.edit.rename(cast.node.func, "bool"))
    return fixed(mask, message, code.edit.append(mask, ".bool()") if is_surely_a_mask else as_bool_index(code, mask))


def is_complement(node: ast.expr) -> bool:
    """`mask-arithmetic` and `byte-invert` make these bool."""
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) and getattr(node.left, "value", None) == 1


def is_left_as_bool(code: Code, value: Value) -> bool:
    """A sum of masks that `mask-arithmetic` leaves alone."""
    sums = [origin for origin in value.origins if isinstance(origin, ast.BinOp) and isinstance(origin.op, ast.Add)]
    here = all(origin in code.source.parents and only_truth_matters(code, origin) for origin in sums)
    return bool(sums) and len(sums) == len(value.origins) and here


def masks_at(code: Code, site: ast.AST) -> list[ast.expr]:
    if isinstance(site, ast.AugAssign):
        site = site.target
    if isinstance(site, ast.Subscript):
        return [part for part in index_parts(site) if code.of(part).any(lambda value: value.selects)]
    mask = call.arg(0, "mask") if (call := code.call(site, *MASKED)) else None
    return [mask] if mask else []


@rule.harmless_if
def is_made_bool(code: Code, site: ast.AST) -> bool:
    """By an edit to where it comes from."""

    def is_bool(mask: ast.expr) -> bool:
        made_bool = code.project.survey(made_as_bool).keys()
        return is_complement(definition(code, mask)) or code.of(mask).all(
            lambda value: (
                value.is_mask or is_left_as_bool(code, value) or (value.origins and value.origins <= made_bool)
            )
        )

    return bool(masks := masks_at(code, site)) and all(map(is_bool, masks))


@rule.on_unanswered
def seen_in_a_run(code: Code, site: ast.AST) -> Answer:
    masks = [mask for mask in masks_at(code, site) if code.of(mask).all(lambda value: value.selects)]
    return [fixed(mask, "this mask is uint8, and must be bool today", as_bool_index(code, mask)) for mask in masks]
