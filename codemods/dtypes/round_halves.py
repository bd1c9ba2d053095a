import ast

from codemods.suspecting import is_treated_as_tensor, looks_like_a_tensor
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review, undecided

rule = Rule(
    "round-halves",
    "Keep halves rounding away from zero",
    why="""`round` took 0.5 to 1 and 2.5 to 3. Today it goes to the even neighbour, 0 and 2. Quantisers meet exact
    halves.""",
    before="levels = (torch.Tensor([0.25, 1.25]) * 2).round()",
    after="levels = round_half_away(torch.Tensor([0.25, 1.25]) * 2)",
)

HELPER = '''
def round_half_away(x):
    """Round halves away from zero, as PyTorch 0.4 did; today they go to the even neighbour."""
    return {torch}.where(x.frac().abs() == 0.5, x.trunc() + x.sign(), x.round())
'''
MESSAGE = "halves were rounded away from zero, and go to the even neighbour today"


@rule.on_call("round", "round_")
def rounding(code: Code, call: CallSite) -> Answer:
    known = code.tensor(call)
    if not known or call.receiver is None or call.args or call.node.keywords:
        return None
    if known.any(lambda value: value.is_integer_tensor):
        return None
    if not (call.is_from("torch") or call.name == "round_" or known.all(lambda value: value.is_tensor)):
        is_open = looks_like_a_tensor(code, call.receiver) or is_treated_as_tensor(code, call.node)
        return undecided(call.node, f"if this is a tensor, {MESSAGE}") if is_open else None
    if getattr(code.scope(call.node), "name", "") == "round_half_away":
        return None
    if call.name == "round":
        return fixed(
            call.node, MESSAGE, code.edit.replace(call.node, "round_half_away({x})", helper=HELPER, x=call.receiver)
        )
    if isinstance(call.receiver, ast.Name | ast.Attribute):
        edit = code.edit.replace(call.node, "{x}.copy_(round_half_away({x}))", helper=HELPER, x=call.receiver)
        return fixed(call.node, MESSAGE, edit)
    return review(call.node, f"{MESSAGE}; check whether exact halves occur")
