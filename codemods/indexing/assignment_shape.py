import ast

from codemods.fitting import fit, is_fitted
from codemods.suspecting import looks_like_a_tensor
from migrate.facts import Shape, shapes
from migrate.rewrite import Answer, CallSite, Code, Rule, undecided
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
    if found := is_tensor and fit(code, value, target, misfit, MESSAGE):
        return found
    if not code.is_0_3 or not is_open(code, target, value):
        return None
    return undecided(target, "only the number of elements had to match here; today the value must broadcast")


def is_open(code: Code, target: ast.Subscript, value: ast.expr) -> bool:
    """Whether a tensor seems to go into a tensor, and the rank of one of them is not known."""
    given, place = code.of(value), code.of(target)
    if not code.of(target.value).has_tensor or not looks_like_a_tensor(code, value) or is_fitted(code, value):
        return False
    if given.all(lambda it: it.is_zero_dim or it.is_number) or place.all(lambda it: it.is_zero_dim or it.is_number):
        return False
    return any(known.any(lambda it: it.shape is None and not it.is_number) for known in (given, place))


@rule.on_call("index_copy_", "index_copy", "index_add_", "index_add")
def indexed_copy(code: Code, call: CallSite) -> Answer:
    source, dim = call.arg(2, "tensor", "source"), code.of(call.arg(0, "dim")).const
    if source is None or call.receiver is None or dim is None or not code.tensor(call):
        return None
    return fit(code, source, call.receiver, lambda given, place: len(given) != len(place), MESSAGE, free_dim=dim)
