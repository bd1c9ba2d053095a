from codemods.api.receivers import is_on_tensor
from codemods.registered import follow_registry
from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review

rule = Rule(
    "argument-meaning",
    "Keep the meaning of a call that still runs, and now does something else",
    why="""The second argument of `var` and `std` was `keepdim` in 0.3 and is `unbiased` today. The third of
    `from_pretrained` was `sparse`, and `LBFGS` stopped at a larger gradient.""",
    before="spread = torch.rand(2, 3).var(1, True)",
    after="spread = torch.rand(2, 3).var(1, keepdim=True)",
    part_of=("changed-arguments",),
)
follow_registry(rule)


@rule.on_call("var", "std")
def spread(code: Code, call: CallSite) -> Answer:
    if not code.is_0_3 or len(call.args) < 2 or call.is_opaque or not is_on_tensor(code, call):
        return None
    known = code.of(call.receiver)
    if len(call.args) > 2 and not known.all(lambda value: value.has(Mark.VARIABLE)):
        if known.all(lambda value: value.has(Mark.PLAIN)):
            return None
        return review(call.node, "on a Variable keepdim came before unbiased, and on a Tensor after it")
    edits = code.edit.name_arguments(call.args[1:], ("keepdim", "unbiased"))
    return fixed(call.node, f"the second argument of {call.name} was keepdim, and is unbiased today", *edits)


@rule.on_call("from_pretrained")
def sparse_embedding(code: Code, call: CallSite) -> Answer:
    if not (call.library or "").startswith("torch.") or len(call.args) != 3 or call.is_opaque:
        return None
    edits = code.edit.name_arguments(call.args[2:], ["sparse"])
    return fixed(call.node, "the third argument of from_pretrained was sparse, and is padding_idx today", *edits)


@rule.on_call("grad")
def other_leaves(code: Code, call: CallSite) -> Answer:
    if code.is_0_3 and call.library == "torch.autograd.grad" and code.of(call.arg(5, "only_inputs")).const is False:
        message = "only_inputs=False also filled .grad of the other leaves, and is ignored today; use backward"
        return review(call.node, message)
    return None
