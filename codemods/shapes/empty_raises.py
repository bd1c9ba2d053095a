import ast

from migrate.facts import Mark
from migrate.rewrite import Answer, Code, Rule, fixed, review
from migrate.rewrite.usage import index_parts

rule = Rule(
    "empty-raises",
    "Keep an exception that told the code that a tensor was empty",
    why="""An empty result had at most one dimension, so using its second one raised, and in 0.3 so did an empty
    slice. Code caught that to learn that nothing was found. Today nothing raises and the handler never runs.""",
    before="""
        try:
            rows = (torch.rand(3, 2) > 2).nonzero()[:, 0]
        except Exception:
            rows = None
    """,
    after="""
        try:
            rows = raise_if_empty((torch.rand(3, 2) > 2).nonzero())[:, 0]
        except Exception:
            rows = None
    """,
)

HELPER = '''
def raise_if_empty(tensor, error=IndexError):
    """Before PyTorch 1.0 an empty tensor had no shape, and the operation here raised."""
    if tensor.numel() == 0:
        raise error("the tensor is empty")
    return tensor
'''
CATCH_ALL = {"Exception", "BaseException"}
FROM_TORCH = {"IndexError", "RuntimeError", "ValueError"}
MESSAGE = "this raised when the tensor was empty, and the handler relied on it"


@rule.on_relied(ast.Subscript, ast.Call)
def seen_to_raise(code: Code, node: ast.Subscript | ast.Call) -> Answer:
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return None
    blocks = [parent for parent in code.ancestors(node) if isinstance(parent, ast.Try)] or around_callers(code, node)
    caught = {name for block in blocks for handler in block.handlers for name in names_caught(handler)}
    if not caught & (CATCH_ALL | FROM_TORCH):
        return None
    call = code.call(node)
    operands = (
        [node.value, *index_parts(node)] if isinstance(node, ast.Subscript) else [call and call.receiver, *node.args]
    )
    seen_empty = (part for part in operands if part and code.of(part).any(lambda value: value.has(Mark.SELECTED)))
    is_slice = isinstance(node, ast.Subscript) and any(
        getattr(part, "lower", None) or getattr(part, "upper", None) for part in index_parts(node)
    )
    empty = node if is_slice and code.is_0_3 else next(seen_empty, None)
    if empty is None:
        return None
    error = "" if caught & {*CATCH_ALL, "IndexError"} else f", {min(caught & FROM_TORCH)}"
    return fixed(empty, MESSAGE, code.edit.wrap(empty, f"raise_if_empty({{it}}{error})", HELPER))


def around_callers(code: Code, node: ast.AST) -> list[ast.Try]:
    """The `try` statements from which the function that holds `node` is called."""
    blocks = (block for source in code.project.files for block in source.all(ast.Try))
    return [
        block
        for block in blocks
        if any(
            code.scope(node) in code.project.functions_reached(part)
            for statement in block.body
            for part in ast.walk(statement)
        )
    ]


@rule.on(ast.Try)
def guarded(code: Code, node: ast.Try) -> Answer:
    caught = {name for handler in node.handlers for name in names_caught(handler)}
    inside = [part for statement in node.body for part in ast.walk(statement) if isinstance(part, ast.expr)]
    if not caught & (CATCH_ALL | FROM_TORCH):
        return None
    if any(getattr(part, "id", "") == "raise_if_empty" or code.relied(part, rule.name) for part in inside):
        return None
    selections = [part for part in inside if code.of(part).all(lambda v: v.is_tensor and v.has(Mark.SELECTED))]
    for selection in selections:
        by_index = needs_second_dimension(code, selection)
        if by_index is not None and (caught & CATCH_ALL or (by_index and "IndexError" in caught)):
            return fixed(selection, MESSAGE, code.edit.wrap(selection, "raise_if_empty({it})", HELPER))
        if by_index is not None:
            return review(selection, f"{MESSAGE}; test numel() instead")
    if code.is_0_3:
        slices = (part for part in inside if isinstance(part, ast.Subscript) and isinstance(part.slice, ast.Slice))
        tails = [part for part in slices if getattr(part.slice, "lower", None) and code.of(part).one.is_tensor]
        for suspect in (tails if caught & FROM_TORCH else []) + selections:
            return review(
                suspect, "using this raised in 0.3 when it was empty; if the handler relies on that, test numel()"
            )
    return None


def names_caught(handler: ast.ExceptHandler) -> set[str]:
    return {getattr(name, "id", "") for name in ast.walk(handler.type)} if handler.type else {"Exception"}


def needs_second_dimension(code: Code, node: ast.expr) -> bool | None:
    """True for a subscript, False for a method, None if it does not."""
    parent = code.parent(node)
    if isinstance(parent, ast.Subscript) and parent.value is node:
        return True if len(index_parts(parent)) > 1 and code.of(node).one.rank != 1 else None
    call = code.call_on(node, "transpose", "size", "permute")
    return False if call and any(code.of(argument).const == 1 for argument in call.args) else None
