import math

from migrate.rewrite import Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "arange-end",
    "Keep the last element of an arange with a fractional step",
    why="""`arange` left out its end only if the step divided the range exactly in floating point, so `arange(0, 1,
    0.1)` had eleven elements. Today it has ten.""",
    before="grid = torch.arange(0, 1, 0.1)",
    after="grid = torch.arange(0, 1 + 0.1 / 2, 0.1)",
)


@rule.on_call("arange")
def arange(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch") or len(call.node.args) != 3:
        return None
    start, end, step = (code.of(argument).const for argument in call.node.args)
    differs = code.relied(call.node, rule.name)
    if isinstance(step, float) and step and all(isinstance(bound, int | float) for bound in (start, end)):
        last = end if math.fmod(end - start, step) else end - step
        differs = int((last - start) / step + 1) == math.ceil((end - start) / step) + 1
    elif differs:
        return None  # it depends on values that can change
    if not differs:
        return None
    edit = code.edit.wrap(call.node.args[1], "{it} + {step} / 2", step=call.node.args[2])
    return fixed(call.node, "rounding made this arange include its end, which it leaves out today", edit)
