from codemods.defaults import write_out
from codemods.searching import defined_functions
from migrate.rewrite import Answer, CallSite, Code, Rule, review

rule = Rule(
    "zero-grad",
    "Keep zero_grad leaving zeros",
    why="""`zero_grad` filled the gradients with zeros, so momentum and weight decay went on moving weights that a
    step did not use, and code could add to `.grad`. Today it sets them to None, and such weights stand still.""",
    before="nn.Linear(2, 1).zero_grad()",
    after="nn.Linear(2, 1).zero_grad(set_to_none=False)",
)


@rule.on_call("zero_grad")
def zero_grad(code: Code, call: CallSite) -> Answer:
    if not call.is_method or call.is_ours or call.is_opaque:
        return None
    message = "zero_grad left zeros, and sets gradients to None today"
    proposal = write_out(code, call, 0, "set_to_none=False", message)
    is_wrapper_itself = getattr(code.scope(call.node), "name", "") == "zero_grad"
    if proposal and not is_wrapper_itself and code.of(call.receiver).any(lambda value: value.is_unknown):
        if "zero_grad" in code.project.survey(defined_functions):
            return review(call.node, f"{message}, unless this is the project's own zero_grad", *proposal.edits)
    return proposal
