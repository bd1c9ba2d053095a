import ast

from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.usage import assigned_value, base_of, index_parts, same, without_data

rule = Rule(
    "overlapping-write",
    "Clone a value or an index that shares memory with what is written",
    why="""A tensor could be written from a view of itself. Today that raises, or depends on the order in which
    elements happen to be copied.""",
    before="""
        frames = torch.rand(4, 3)
        frames[:-1] = frames[1:]
    """,
    after="""
        frames = torch.rand(4, 3)
        frames[:-1] = frames[1:].clone()
    """,
)


@rule.on(ast.Subscript)
def assignment(code: Code, target: ast.Subscript) -> Answer:
    if not isinstance(target.ctx, ast.Store) or not code.of(target.value).all(lambda value: value.is_tensor):
        return None
    if same(without_data(target.slice), without_data(target.value)):
        return fixed(target, "the index is the tensor that is written", code.edit.append(target.slice, ".clone()"))
    return shifted(code, target, assigned_value(code, target))


@rule.on_call("copy_")
def copy(code: Code, call: CallSite) -> Answer:
    return shifted(code, call.receiver, call.arg(0)) if isinstance(call.receiver, ast.Subscript) else None


@rule.on(ast.AugAssign)
def by_own_element(code: Code, node: ast.AugAssign) -> Answer:
    if not isinstance(node.value, ast.Subscript) or not same(base_of(node.value), without_data(node.target)):
        return None
    if not code.facts.before(node).all(lambda value: value.is_tensor) or code.of(node.value).any(lambda v: v.is_number):
        return None
    message = "the operand is a part of the tensor, so it changed halfway through the operation; today this raises"
    return review(node, message, code.edit.append(node.value, ".clone()"))


def shifted(code: Code, target: ast.Subscript, value: ast.expr | None) -> Answer:
    if not isinstance(value, ast.Subscript) or not same(without_data(value.value), without_data(target.value)):
        return None
    differing = [(a, b) for a, b in zip(index_parts(target), index_parts(value), strict=False) if not same(a, b)]
    match differing:
        case [(ast.Slice() as written, ast.Slice() as read)] if not apart(written, read):
            clone = code.edit.append(value, ".clone()")
            if written.lower is None or code.of(written.lower).const == 0:
                return fixed(value, "the value overlaps the place that it is copied to", clone)
            message = "the value overlaps a later place, so the old copy could read what it had just written"
            return review(value, message, clone)
    return None


def apart(a: ast.Slice, b: ast.Slice) -> bool:
    def ends_before(first: ast.Slice, second: ast.Slice) -> bool:
        if isinstance(first.upper, ast.Constant) and isinstance(second.lower, ast.Constant):
            return bool(first.upper.value <= second.lower.value)  # type: ignore[operator]
        return first.upper is not None and second.lower is not None and same(first.upper, second.lower)

    return ends_before(a, b) or ends_before(b, a)
