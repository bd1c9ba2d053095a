from codemods.masks.casts import as_bytes
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed_if

rule = Rule(
    "mask-as-type",
    "Keep uint8 where a mask lends its type",
    why="""`type_as(mask)`, `mask.new(...)` and `zeros_like(mask)` gave uint8, which holds small numbers. Today they
    give bool, which turns every number into 0 or 1.""",
    before="""
        x = torch.Tensor([1, 2, 3])
        counts = x.type_as(x > 1)
    """,
    after="""
        x = torch.Tensor([1, 2, 3])
        counts = x.type_as((x > 1).byte())
    """,
)


@rule.on_call(
    "type", "type_as", "new", "new_zeros", "new_ones", "new_full", "new_tensor", "zeros_like", "ones_like", "full_like"
)
def lends_type(code: Code, call: CallSite) -> Answer:
    lender = call.arg(0) if call.name == "type_as" else call.receiver
    known = code.of(lender)
    if call.name == "type" and (call.args or call.node.keywords):
        return None
    if lender is None or call.keyword("dtype") or not known.any(lambda value: value.is_mask):
        return None
    message = "this mask was uint8, and would now lend the type bool"
    return fixed_if(known.all(lambda value: value.selects), lender, message, as_bytes(code, lender))
