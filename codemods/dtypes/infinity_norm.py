import ast

from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, review

rule = Rule(
    "infinity-norm",
    "Report the infinity norm, which 0.3 got wrong",
    why="`norm(inf)` gave 1 in 0.3, whatever the values. Today it gives the largest magnitude.",
    before="largest = torch.rand(3).norm(float('inf'))",
    releases=ONLY_0_3,
)


@rule.on_call("norm")
def norm(code: Code, call: CallSite) -> Answer:
    order = call.arg(0, "p")
    if (
        order is None
        or not code.tensor(call)
        or ast.unparse(order).lower().rpartition(".")[2] not in ("float('inf')", "inf")
    ):
        return None
    return review(call.node, "0.3 gave 1 for the infinity norm, which was a bug; today's result is right, and differs")
