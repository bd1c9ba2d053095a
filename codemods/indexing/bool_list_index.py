import ast

from migrate.facts import DType, Kind
from migrate.rewrite import ONLY_0_4, Answer, Code, Rule, fixed

rule = Rule(
    "bool-list-index",
    "Keep a list of bools meaning positions 0 and 1",
    why="""0.4 read a list of bools as the positions 0 and 1. Today it is a mask, which is probably what the author
    meant; the old result is kept.""",
    before="picked = torch.rand(3)[[True, False, True]]",
    after="picked = torch.rand(3)[list(map(int, [True, False, True]))]",
    releases=ONLY_0_4,
)


@rule.on(ast.Subscript)
def subscript(code: Code, node: ast.Subscript) -> Answer:
    index = code.of(node.slice)
    is_bytes = index.all(lambda value: value.kind is Kind.ARRAY and value.dtype is DType.BYTE)
    if is_bytes and code.of(node.value).all(lambda value: value.is_tensor):
        return fixed(
            node.slice,
            "these bytes were read as positions, and are a mask today",
            code.edit.append(node.slice, ".astype(int)"),
        )
    if not index.all(lambda value: value.kind is Kind.LIST) or not code.of(node.value).all(lambda v: v.is_tensor):
        return None
    if not code.facts.elements(index).all(lambda value: value.is_number and value.dtype is DType.MASK):
        return None
    message = "these bools were read as positions 0 and 1, which looks like a bug; it is kept"
    return fixed(node.slice, message, code.edit.wrap(node.slice, "list(map(int, {it}))"))
