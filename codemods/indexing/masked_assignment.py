import ast

from codemods.suspecting import looks_like_a_tensor
from migrate.facts import Mark, shapes
from migrate.rewrite import ONLY_0_3, Answer, Code, Rule, fixed, undecided
from migrate.rewrite.usage import assigned_value

rule = Rule(
    "masked-assignment",
    "Use masked_scatter_ where values were read off in order",
    why="""In 0.3 `x[mask] = values` took as many values as the mask had hits, from the start of `values`, whatever
    its shape. Today there must be exactly one for each hit. Where `values` is as large as `x`, the author may have
    meant `values[mask]`; the old result is kept.""",
    before="""
        x = torch.Tensor([1, 2, 3])
        x[x > 1] = torch.Tensor([7, 8, 9])
    """,
    after="""
        x = torch.Tensor([1, 2, 3])
        x.masked_scatter_(x > 1, torch.Tensor([7, 8, 9]))
    """,
    releases=ONLY_0_3,
)


@rule.on(ast.Subscript)
def assignment(code: Code, target: ast.Subscript) -> Answer:
    value = assigned_value(code, target)
    if value is None or not code.of(target.slice).all(lambda index: index.selects):
        return None
    values, whole = code.of(value).one, code.of(target.value).one
    if values.shape is None and not values.has(Mark.SELECTED) and looks_like_a_tensor(code, value):
        return undecided(target, "values of any shape were read off in order; today there must be one for each hit")
    if not values.is_tensor or not values.shape or values.is_zero_dim:
        return None
    as_large = shapes.numel(values.shape) == (shapes.numel(whole.shape) or -1) and not values.has(Mark.SELECTED)
    if values.rank == 1 and not as_large:
        return None
    statement = code.statement(target)
    edit = code.edit.replace(statement, "{x}.masked_scatter_({mask}, {v})", x=target.value, mask=target.slice, v=value)
    return fixed(statement, f"values {shapes.spell(values.shape)} were read off in order, one for each hit", edit)
