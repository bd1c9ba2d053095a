from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "dot-flatten",
    "Flatten the operands of dot",
    why="`dot` on 0.3 Variables flattened its operands. Today it takes only vectors.",
    before="overlap = Variable(torch.rand(2, 2)).dot(Variable(torch.rand(4)))",
    after="overlap = Variable(torch.rand(2, 2)).reshape(-1).dot(Variable(torch.rand(4)))",
    releases=ONLY_0_3,
)


@rule.on_call("dot")
def dot(code: Code, call: CallSite) -> Answer:
    if not (known := code.tensor(call)) or not known.all(lambda value: value.is_tensor):
        return None
    matrices = [
        side for side in (call.receiver, call.arg(0)) if side and code.of(side).any(lambda v: (v.rank or 0) > 1)
    ]
    return [fixed(side, "dot flattened its operands", code.edit.append(side, ".reshape(-1)")) for side in matrices]
