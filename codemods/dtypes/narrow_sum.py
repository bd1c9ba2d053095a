from migrate.facts import Mark
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed_if

rule = Rule(
    "narrow-sum",
    "Keep a sum of bytes in bytes",
    why="""In 0.3 a sum along a dimension, and any sum of a Variable, kept its dtype: counting a mask wrapped around
    at 256. Today sums are int64. A count that wrapped was a bug; it is kept, and the finding says so.""",
    before="lengths = (torch.rand(2, 300) > 0).sum(1)",
    after="lengths = (torch.rand(2, 300) > 0).sum(1, dtype=torch.uint8)",
    releases=ONLY_0_3,
)


@rule.on_call("sum", "cumsum", "prod", "cumprod")
def total(code: Code, call: CallSite) -> Answer:
    known = code.tensor(call)
    if not known or call.keyword("dtype") or not known.any(lambda value: value.selects):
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
