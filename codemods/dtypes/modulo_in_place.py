import ast

from codemods.rebinding import rebind
from migrate.rewrite import Answer, Code, Rule, fixed

rule = Rule(
    "modulo-in-place",
    "Keep %= from changing other names for the tensor",
    why="""`%=` made a new tensor. Today it works in place, so it also changes every alias, such as the caller's
    argument.""",
    before="""
        cells = torch.LongTensor([5, 8])
        cells %= 3
    """,
    after="""
        cells = torch.LongTensor([5, 8])
        cells = cells % 3
    """,
)


@rule.on(ast.AugAssign)
def modulo(code: Code, node: ast.AugAssign) -> Answer:
    if not isinstance(node.op, ast.Mod) or isinstance(node.target, ast.Subscript):
        return None
    edit = rebind(code, node) if code.facts.before(node).any(lambda value: value.is_tensor) else None
    return fixed(node, "%= made a new tensor, and works in place today", edit) if edit else None
