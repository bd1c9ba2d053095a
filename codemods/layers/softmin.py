from codemods.callees import on_reaching
from codemods.defaults import FUNCTIONAL
from migrate.rewrite import Answer, CallSite, Code, Release, Rule, fixed, review

rule = Rule(
    "softmin",
    "Keep 0.4.1's softmin, which was minus softmax",
    why="A bug in 0.4.1 made `softmin(x)` return `-softmax(x)`. The old result is kept, and the finding says so.",
    before="weights = F.softmin(torch.rand(3), 0)",
    after="weights = -F.softmax(torch.rand(3), 0)",
    releases=(Release.V0_4_1,),
)

MESSAGE = "softmin was minus softmax in 0.4.1, which was a bug"


@on_reaching(rule, "softmin", "Softmin")
def softmin(code: Code, call: CallSite) -> Answer:
    if code.facts.name(call.node.func) == f"{FUNCTIONAL}.softmin":
        negated = code.edit.wrap(call.node, "-{it}")
        return fixed(
            call.node,
            f"{MESSAGE}; it is kept",
            code.edit.rename_function(call.node.func, f"{FUNCTIONAL}.softmax"),
            negated,
        )
    return (
        review(call.node, f"{MESSAGE}; today's result is right, and differs")
        if call.is_from(FUNCTIONAL, "torch.nn")
        else None
    )
