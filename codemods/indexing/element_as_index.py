import ast

from codemods.scalars.dimension import keep_dimensions
from migrate.facts import Mark
from migrate.rewrite import ONLY_0_3, Answer, Code, Rule, fixed, fixed_if
from migrate.rewrite.usage import index_parts

rule = Rule(
    "element-as-index",
    "Keep the dimension that indexing by a Variable's element kept",
    why="""An element of a 0.3 Variable had shape [1], so indexing by it kept a dimension of size 1. Today the element
    is 0-dim and the dimension goes.""",
    before="""
        centres, labels = Variable(torch.rand(4, 3)), Variable(torch.LongTensor([2, 0]))
        row = centres[labels[0]]
    """,
    after="""
        centres, labels = Variable(torch.rand(4, 3)), Variable(torch.LongTensor([2, 0]))
        row = centres[labels[0].view(1)]
    """,
    releases=ONLY_0_3,
    also_cured_by=("scalar-rank",),
)
rule.on_unanswered(keep_dimensions)


@rule.on(ast.Subscript)
def subscript(code: Code, node: ast.Subscript) -> Answer:
    if not isinstance(node.ctx, ast.Load) or not code.of(node.value).all(lambda value: value.is_tensor):
        return None
    parts, result = index_parts(node), code.of(node)
    others_are_numbers = len(parts) > 1 and not any(isinstance(part, ast.Slice) for part in parts)
    if result.any(lambda value: value.is_zero_dim) or (others_are_numbers and result.one.shape is None):
        return None
    proposals = []
    for part in parts:
        index = code.of(part)
        if index.any(lambda value: value.is_zero_dim and not value.selects and value.has(Mark.VARIABLE | Mark.PLAIN)):
            proven = index.all(lambda value: value.is_zero_dim)
            message = "this index had shape [1], so the result kept a dimension"
            if proven and not code.is_only_observed(part, lambda value: value.is_zero_dim):
                proposals.append(fixed(part, message, code.edit.append(part, ".view(1)")))
            else:
                edit = code.edit.wrap(part, "{torch}.atleast_1d({it})")
                proposals.append(fixed_if(index.all(lambda value: value.is_tensor), part, message, edit))
    return proposals


@rule.harmless_if
def gives_a_scalar(code: Code, node: ast.AST) -> bool:
    """Then the rules for scalars follow the result."""
    return isinstance(getattr(node, "ctx", None), ast.Load) and code.of(node).all(lambda value: value.is_zero_dim)
