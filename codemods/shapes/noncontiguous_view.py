from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.usage import is_written, uses

rule = Rule(
    "noncontiguous-view",
    "Use reshape on results that are no longer contiguous",
    why="""The result of an operation was always contiguous. Today it keeps the layout of a transposed input, and
    `view` refuses it.""",
    before="flat = (torch.rand(2, 3).t() * 2).view(-1)",
    after="flat = (torch.rand(2, 3).t() * 2).reshape(-1)",
)


@rule.on_call("view", "view_as")
def view(code: Code, call: CallSite) -> Answer:
    known = code.tensor(call)
    if not known or not (known.any(lambda value: value.has(Mark.RELAID)) or code.relied(call.node, rule.name)):
        return None
    message = "this comes from a transposed tensor, and is no longer contiguous"
    if any(is_written(code, place) and not code.call_on(place) for place in uses(code, call.node)):
        return review(call.node, f"{message}; it is written through this view, so call contiguous() where it is made")
    return fixed(
        call.node, message, code.edit.rename(call.node.func, call.name.replace("view", "reshape"))
    ).either_way()
