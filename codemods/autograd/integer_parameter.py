from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "integer-parameter",
    "Stop integer tensors from requiring gradients",
    why="0.3 let an integer Parameter or Variable require gradients. Today only floats can.",
    before="counter = nn.Parameter(torch.LongTensor([0]))",
    after="counter = nn.Parameter(torch.LongTensor([0]), requires_grad=False)",
    releases=ONLY_0_3,
)


@rule.on_call("Parameter", "Variable")
def wrapper(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch.nn", "torch.autograd") or not code.of(call.arg(0)).all(lambda v: v.is_integer_tensor):
        return None
    flag, message = call.arg(1, "requires_grad"), "an integer tensor can no longer require gradients"
    if flag is None and call.name == "Parameter":
        return fixed(call.node, message, code.edit.add_argument(call.node, "requires_grad=False"))
    return fixed(call.node, message, code.edit.replace(flag, "False")) if flag and code.of(flag).const else None
