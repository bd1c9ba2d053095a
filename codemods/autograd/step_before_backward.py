import ast

from migrate.rewrite import Answer, CallSite, Code, Rule, review

rule = Rule(
    "step-before-backward",
    "Report an optimiser step between two backward passes over one graph",
    why="""Optimisers changed weights behind autograd's back, so a later backward pass over the same graph used the new
    weights with the old activations. Today it raises.""",
    before="""
        model = nn.Linear(2, 1)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        score = model(Variable(torch.rand(3, 2), requires_grad=True)).sum()
        score.backward(retain_graph=True)
        optimizer.step()
        (-score).backward()
    """,
)


@rule.on_call("backward")
def retained(code: Code, call: CallSite) -> Answer:
    statement = code.statement(call.node)
    if code.of(call.arg(None, "retain_graph", "retain_variables")).const is not True:
        return None
    block = code.edit.block_of(statement)
    step = None
    for later in block[block.index(statement) + 1 :]:
        following = code.call(later.value) if isinstance(later, ast.Expr) else None
        if following and following.name == "step":
            step = step or following
        elif following and following.name == "backward" and step:
            message = "a later backward pass reuses the graph from before this step, which raises today if it needs these weights"
            return review(step.node, f"{message}; run both backward passes first, or the forward pass again")
    return None
