import ast

from codemods.listing import as_list
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "cat-iterable",
    "Pass cat and stack a list",
    why="They took any iterable in 0.3, such as a generator or a tensor's rows. Today it must be a list or a tuple.",
    before="flat = torch.cat(torch.rand(2, 3))",
    after="flat = torch.cat(list(torch.rand(2, 3)))",
    releases=ONLY_0_3,
)


@rule.on_call("cat", "stack")
def join(code: Code, call: CallSite) -> Answer:
    parts = call.receiver
    if parts is None or not call.is_from("torch"):
        return None
    is_lazy = isinstance(parts, ast.GeneratorExp) or code.call(parts, "map", "values", "reversed", "filter")
    if not is_lazy and not code.of(parts).all(lambda value: value.is_tensor):
        return None
    return fixed(parts, f"{call.name} took any iterable, and needs a list today", as_list(code, parts))
