from codemods.fitting import fit, is_fitted, reshaped
from migrate.facts import Mark, shapes
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.operation import Operation

rule = Rule(
    "same-size-fallback",
    "Reshape an operand that matched only by its number of elements",
    why="""Where two shapes did not broadcast but had the same number of elements, 0.3 paired the elements in order.
    That held for pointwise operations, their in-place forms and `copy_`. Today they raise.""",
    before="""
        grid = torch.rand(2, 3)
        total = grid + torch.rand(6)
    """,
    after="""
        grid = torch.rand(2, 3)
        total = grid + torch.rand(6).reshape_as(grid)
    """,
    releases=ONLY_0_3,
    also_cured_by=("mask-shape",),
)

MESSAGE = "an operand {} meets a tensor {}; they were paired element by element"


@rule.on_operation()
def pointwise(code: Code, found: Operation) -> Answer:
    if found.name == "matmul":
        return None
    return fit(code, found.right, found.left, shapes.overflows if found.in_place else shapes.clash, MESSAGE)


@rule.on_call("copy_")
def copy(code: Code, call: CallSite) -> Answer:
    source, target = call.arg(0, "src", "source"), code.tensor(call)
    if source is None or target is None or call.receiver is None or is_fitted(code, source):
        return None
    flat = code.of(source).all(lambda value: value.rank == 1 and value.has(Mark.COUNTED))
    unbroadcast = call.keyword("broadcast") and code.of(call.arg(None, "broadcast")).const is False
    if (flat or unbroadcast) and target.one.rank != 1 and (edit := reshaped(code, source, call.receiver, target)):
        return fixed(source, "as many values as the tensor has elements were copied in order", edit)
    return fit(code, source, call.receiver, shapes.overflows, MESSAGE)


@rule.on_call("addcmul", "addcmul_", "addcdiv", "addcdiv_")
def with_two_operands(code: Code, call: CallSite) -> Answer:
    if call.receiver is None or not code.tensor(call) or call.is_opaque:
        return None
    misfit = shapes.overflows if call.name.endswith("_") else shapes.clash
    return [found for operand in call.args[-2:] if (found := fit(code, operand, call.receiver, misfit, MESSAGE))]
