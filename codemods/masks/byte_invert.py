import ast

from codemods.masks.consumers import is_used_as_tensor, makes_bytes, may_be_mask
from codemods.suspecting import has_open_dtype, looks_like_a_mask
from migrate.rewrite import Answer, Code, Rule, fixed, undecided
from migrate.rewrite.usage import indexed_by, uses

rule = Rule(
    "byte-invert",
    "Keep ~ on a uint8 mask logical",
    why="`~` on a uint8 tensor was `1 - x`. Today it flips all eight bits, so both 0 and 1 give something true.",
    before="running = (~torch.ByteTensor([0, 1])).float()",
    after="running = (1 - torch.ByteTensor([0, 1])).float()",
)


@rule.on(ast.UnaryOp)
def invert(code: Code, node: ast.UnaryOp) -> Answer:
    if not isinstance(node.op, ast.Invert):
        return None
    known = code.of(node.operand)
    if known.all(lambda value: value.is_byte):
        may_be_bool = code.is_only_observed(node.operand, lambda value: value.is_byte)
        edit = code.edit.replace(node, "({mask} == 0).byte()" if may_be_bool else "1 - {mask}", mask=node.operand)
        return fixed(node, "~ on uint8 was logical, and flips every bit today", edit)
    if known.all(may_be_mask) or not known.all(lambda value: value.is_tensor or value.is_unknown):
        return None
    subscripts = (indexed_by(code, place) for place in uses(code, node))
    indexes_a_tensor = any(found and code.of(found.value).one.is_tensor for found in subscripts)
    is_tensor = known.any(lambda value: value.is_tensor) or indexes_a_tensor or is_used_as_tensor(code, node)
    if not is_tensor or not code.project.survey(makes_bytes):
        is_open = has_open_dtype(known) and (is_tensor or looks_like_a_mask(code, node.operand))
        return undecided(node, "if this mask is uint8, ~ was logical and flips every bit today") if is_open else None
    edit = code.edit.replace(node, "{mask} == 0", mask=node.operand)
    return fixed(node, "this mask can be uint8, where ~ was logical and flips every bit today", edit)
