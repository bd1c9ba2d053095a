import ast

from codemods.fitting import fit
from migrate.facts import Shape, shapes
from migrate.rewrite import Answer, CallSite, Code, Rule
from migrate.rewrite.usage import assigned_value

rule = Rule(
    "assignment-shape",
    "Reshape a value that is assigned to a place of another shape",
    why="""0.3 copied element by element whenever both sides had the same number of elements, so a vector went into a
    column and a column into a vector. Today the value must broadcast to its place.""",
    before="""
        values, index = torch.zeros(40, 1), torch.randperm(40)[:16]
        values[index] = torch.ones(16)
    """,
    after="""
        values, index = torch.zeros(40, 1), torch.randperm(40)[:16]
        values[index] = torch.ones(16).unsqueeze(1)
    """,
    also_cured_by=("masked-assignment",),
)

MESSAGE = "a value {} goes into a place {}; only the number of elements used to count"


@rule.on(ast.Subscript)
def assignment(code: Code, target: ast.Subscript) -> Answer:
    value = assigned_value(code, target)
    if value is None or (code.is_0_3 and code.of(target.slice).any(lambda index: index.selects)):
        return None  # a mask is the business of `masked-assignment`

    def misfit(given: Shape, place: Shape) -> bool:
        while len(given) > len(place) and given[0] == 1:
            given = given[1:]  # leading ones are still dropped
        if code.is_0_3:
            return shapes.overflows(given, place)
        return {len(given), len(place)} == {1, 2} and max(given, place, key=len)[1] == 1

    is_tensor = code.of(target.value).all(lambda whole: whole.is_tensor)
    return fit(code, value, target, misfit, MESSAGE) if is_tensor else None


@rule.on_call("index_copy_", "index_copy", "index_add_", "index_add")
def indexed_copy(code: Code, call: CallSite) -> Answer:
    source, dim = call.arg(2, "tensor", "source"), code.of(call.arg(0, "dim")).const
    if source is None or call.receiver is None or dim is None or not code.tensor(call):
        return None
    return fit(code, source, call.receiver, lambda given, place: len(given) != len(place), MESSAGE, free_dim=dim)
