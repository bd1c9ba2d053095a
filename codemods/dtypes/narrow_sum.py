import ast

from migrate.facts import DType, Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, fixed_if

rule = Rule(
    "narrow-sum",
    "Keep a sum of bytes in bytes",
    why="""In 0.3 a sum along a dimension, and any sum of a Variable, kept its dtype: counting a mask wrapped around
    at 256. So did Python's `sum` of a mask, in 0.4 too. Today sums are int64. A count that wrapped was a bug; it is
    kept, and the finding says so.""",
    before="lengths = (torch.rand(2, 300) > 0).sum(1)",
    after="lengths = (torch.rand(2, 300) > 0).sum(1, dtype=torch.uint8)",
)

WRAPPED = "this count was kept in a byte and wrapped around at 256, a bug if it gets that high; it is kept"


@rule.on_call("sum", "cumsum", "prod", "cumprod")
def total(code: Code, call: CallSite) -> Answer:
    if call.library == "builtins.sum":
        return python_sum(code, call)
    known = code.tensor(call)
    if not code.is_0_3 or not known or call.keyword("dtype") or not known.any(lambda value: value.selects):
        return None
    along = call.arg(0, "dim") is not None
    if not along and not known.any(lambda value: value.selects and value.has(Mark.VARIABLE)):
        return None
    if "prod" in call.name and known.all(lambda value: value.is_mask):
        return None
    proven = known.all(lambda value: value.selects and (along or value.has(Mark.VARIABLE)))
    message = "this count was kept in a byte and wrapped around at 256"
    if proven:
        message += ", a bug if it gets that high; it is kept, and goes away with the dtype"
    return fixed_if(proven, call.node, message, code.edit.add_argument(call.node, "dtype={torch}.uint8"))


def python_sum(code: Code, call: CallSite) -> Answer:
    mask = call.arg(0)
    known = code.of(mask)
    if mask is None or not known.all(lambda value: value.is_mask) or not code.facts.elements(known).one.is_tensor:
        return None
    return fixed(call.node, WRAPPED, code.edit.append(mask, ".byte()"))


@rule.on(ast.AugAssign)
def running_total(code: Code, node: ast.AugAssign) -> Answer:
    if not isinstance(node.op, ast.Add) or not code.of(node.value).all(lambda value: value.is_mask):
        return None
    before = code.facts.before(node)
    if not before.any(lambda v: v.is_number) or not before.all(lambda v: v.is_byte or v.dtype is DType.LONG):
        return None
    return fixed(node, WRAPPED, code.edit.append(node.value, ".byte()"))
