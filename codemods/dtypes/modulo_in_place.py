import ast

from codemods.rebinding import rebind
from codemods.suspecting import looks_like_a_tensor
from migrate.rewrite import Answer, Code, Rule, fixed, undecided

rule = Rule(
    "modulo-in-place",
    "Keep %= and //= from changing other names for the tensor",
    why="""`%=` and `//=` made a new tensor. Today they work in place, so they also change every alias, such as
    the caller's argument.""",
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
    if not isinstance(node.op, ast.Mod | ast.FloorDiv) or isinstance(node.target, ast.Subscript):
        return None
    if not code.facts.before(node).has_tensor:
        is_open = code.facts.before(node).any(lambda value: value.is_unknown) and looks_like_a_tensor(code, node.target)
        return undecided(node, "on a tensor this made a new one, and works in place today") if is_open else None
    edit = rebind(code, node)
    return fixed(node, "this made a new tensor, and works in place today", edit) if edit else None


@rule.harmless_if
def writes_back(code: Code, node: ast.AST) -> bool:
    target = getattr(node, "target", None)
    return isinstance(target, ast.Subscript) and code.of(target.value).all(lambda value: value.is_tensor)
