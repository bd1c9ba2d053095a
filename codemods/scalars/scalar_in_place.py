import ast

from codemods.rebinding import rebind
from migrate.rewrite import ONLY_0_3, Answer, Code, Rule, fixed

rule = Rule(
    "scalar-in-place",
    "Add to a scalar out of place where the other side has a dimension",
    why="""A loss had shape [1], so a one-element vector could be added into it. Today it is 0-dim and cannot grow in
    place.""",
    before="""
        loss = Variable(torch.rand(3)).sum()
        loss += Variable(torch.ones(1))
    """,
    after="""
        loss = Variable(torch.rand(3)).sum()
        loss = loss + Variable(torch.ones(1))
    """,
    releases=ONLY_0_3,
)


@rule.on(ast.AugAssign)
def accumulate(code: Code, node: ast.AugAssign) -> Answer:
    if isinstance(node.target, ast.Subscript) or not code.facts.before(node).any(lambda value: value.is_zero_dim):
        return None
    if not code.of(node.value).any(lambda value: value.is_tensor and value.shape and not value.is_zero_dim):
        return None
    if code.facts.before(node).any(lambda value: value.is_number) and code.of(node.value).any(lambda v: v.is_number):
        return None  # a meter for numbers, some of which are not known to be numbers
    edit = rebind(code, node)
    return fixed(node, "the left side is 0-dim today, and the right side is not", edit) if edit else None


@rule.on_unanswered
def seen_in_a_run(code: Code, node: ast.AST) -> Answer:
    is_variable = isinstance(node, ast.AugAssign) and not isinstance(node.target, ast.Subscript)
    edit = rebind(code, node) if isinstance(node, ast.AugAssign) and is_variable else None
    return fixed(node, "the left side is 0-dim today, and the right side is not", edit) if edit else None
