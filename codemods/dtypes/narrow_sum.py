import ast

from codemods.masks.casts import as_bytes, was_only_seen_as_mask
from codemods.suspecting import looks_like_a_mask
from migrate.facts import DType, Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, fixed_if, undecided

rule = Rule(
    "narrow-sum",
    "Keep a sum of bytes in bytes",
    why="""In 0.3 a sum along a dimension, and any sum of a Variable, kept its dtype: counting a mask wrapped around
    at 256. So did Python's `sum` of a mask, in 0.4 too. Today sums are int64. A count that wrapped was a bug; it is
    kept, and the finding says so.""",
    before="lengths = (torch.rand(2, 300) > 0).sum(1)",
    after="lengths = (torch.rand(2, 300) > 0).sum(1, dtype=torch.uint8)",
)

HELPER = '''
def in_own_dtype(reduce, x, *args, **kwargs):
    """A sum or a product as in PyTorch 0.3, which kept the dtype of x. That of a comparison was uint8."""
    return reduce(x, *args, dtype={torch}.uint8 if x.dtype == {torch}.bool else x.dtype, **kwargs)
'''
WRAPPED = "this count was kept in a byte and wrapped around at 256, a bug if it gets that high; it is kept"


@rule.on_call("sum", "cumsum", "prod", "cumprod")
def total(code: Code, call: CallSite) -> Answer:
    if call.library == "builtins.sum":
        return python_sum(code, call)
    known = code.tensor(call)
    if not code.is_0_3 or not known or call.receiver is None or call.keyword("dtype", "axis"):
        return None
    along = call.arg(0, "dim") is not None
    if not known.any(lambda value: value.selects):
        may_wrap = "sum" in call.name and (along or not known.all(lambda value: value.has(Mark.PLAIN)))
        if may_wrap and looks_like_a_mask(code, call.receiver):
            return undecided(call.node, "if this is a mask, its count was kept in a byte and wrapped around at 256")
        return None
    if not along and not known.any(lambda value: value.selects and value.has(Mark.VARIABLE)):
        return None
    if "prod" in call.name and known.all(lambda value: value.is_mask):
        return None
    proven = known.all(lambda value: value.selects and (along or value.has(Mark.VARIABLE)))
    message = "this count was kept in a byte and wrapped around at 256"
    if proven:
        message += ", a bug if it gets that high; it is kept, and goes away with the dtype"
    if proven and was_only_seen_as_mask(code, call.receiver) and not call.is_opaque:
        given = {f"argument{at}": code.source.span(node) for at, node in enumerate([*call.args, *call.node.keywords])}
        arguments = "".join(f", {{{slot}}}" for slot in given)
        template = f"in_own_dtype({{torch}}.{call.name}, {{x}}{arguments})"
        return fixed(call.node, message, code.edit.replace(call.node, template, HELPER, x=call.receiver, **given))
    return fixed_if(proven, call.node, message, code.edit.add_argument(call.node, "dtype={torch}.uint8"))


def python_sum(code: Code, call: CallSite) -> Answer:
    mask = call.arg(0)
    known = code.of(mask)
    if mask is None or not known.all(lambda value: value.is_mask) or not code.facts.elements(known).one.is_tensor:
        return None
    return fixed(call.node, WRAPPED, as_bytes(code, mask))


@rule.on(ast.AugAssign)
def running_total(code: Code, node: ast.AugAssign) -> Answer:
    if not isinstance(node.op, ast.Add) or not code.of(node.value).all(lambda value: value.is_mask):
        return None
    before = code.facts.before(node)
    if not before.any(lambda v: v.is_number) or not before.all(lambda v: v.is_byte or v.dtype is DType.LONG):
        return None
    return fixed(node, WRAPPED, as_bytes(code, node.value))
