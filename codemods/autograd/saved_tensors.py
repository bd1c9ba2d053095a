"""Writes to tensors that autograd has saved for a later backward pass. Only a run shows all of them."""

import ast

from codemods.autograd.shared_memory import is_in_a_graph, place_of, wrappings
from codemods.rebinding import rebind
from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review, undecided
from migrate.rewrite.usage import base_of, is_pure, without_data

saved_tensor_write = Rule(
    "saved-tensor-write",
    "Keep a write to a tensor that a later backward pass needs",
    why="""Autograd did not notice a write to a bare Tensor under a Variable, and used the new values; and it saved
    fewer results, so more of them could be overwritten. Today both raise in `backward`, far from the write. The first
    kind is written through `.data`, and the second out of place. The source shows a write to a
    Tensor that a `Variable` wraps; it takes `--run` to find the others.""",
    before="""
        keys, query = torch.rand(3), Variable(torch.rand(3), requires_grad=True)
        score = (query * Variable(keys)).sum()
        keys[0] = 1
        score.backward()
    """,
    after="""
        keys, query = torch.rand(3), Variable(torch.rand(3), requires_grad=True)
        score = (query * Variable(keys)).sum()
        keys.data[0] = 1
        score.backward()
    """,
)

step_before_backward = Rule(
    "step-before-backward",
    "Keep an optimiser step between two backward passes over one graph",
    why="""Optimisers changed weights behind autograd's back, so a later backward pass over the same graph used the
    new weights with the old activations. Today it raises. That gradient is not a true one; with `--run` it is kept,
    and without, the step is reported.""",
    before="""
        model = nn.Linear(2, 1)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        score = model(Variable(torch.rand(3, 2), requires_grad=True)).sum()
        score.backward(retain_graph=True)
        optimizer.step()
        (-score).backward()
    """,
    after="""
        model = nn.Linear(2, 1)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        score = model(Variable(torch.rand(3, 2), requires_grad=True)).sum()
        score.backward(retain_graph=True)
        step_unseen(optimizer)
        (-score).backward()
    """,
    needs_run=True,
)

data_swap = Rule(
    "data-swap",
    "Report an assignment to .data between forward and backward",
    why="""`backward` used the values that a tensor had during the forward pass, even if its `.data` was replaced
    since. Today it uses the new ones. Move the assignment after `backward`. It takes `--run` to find this.""",
    before="""
        weight = Variable(torch.rand(2), requires_grad=True)
        energy = (weight * weight).sum()
        weight.data = torch.rand(2)
        energy.backward()
    """,
    needs_run=True,
)

HELPER = '''
def step_unseen(optimizer):
    """Step through .data, as PyTorch 0.4 did, so that a graph from before the step can still be used."""
    groups = [(group, group["params"]) for group in optimizer.param_groups]
    for group, params in groups:
        group["params"] = [param.data for param in params]
        for param, alias in zip(params, group["params"]):
            alias.grad, optimizer.state[alias] = param.grad, optimizer.state[param]
    optimizer.step()
    for group, params in groups:
        for alias in group["params"]:
            del optimizer.state[alias]
        group["params"] = params
'''
WRITES = """add_ addcdiv_ addcmul_ addmm_ bernoulli_ clamp_ copy_ div_ fill_ index_add_ index_copy_ index_fill_ lerp_
    masked_fill_ masked_scatter_ mul_ normal_ random_ renorm_ scatter_ scatter_add_ sub_ uniform_ zero_""".split()  # noqa: SIM905
UNSEEN = "a later backward pass needs this tensor, and autograd did not notice the write; today it raises"
UNSAVED = "autograd saves this tensor today, and raises in backward if it is overwritten"


@saved_tensor_write.on_relied(ast.Subscript, ast.AugAssign, ast.Call)
def write(code: Code, node: ast.Subscript | ast.AugAssign | ast.Call) -> Answer:
    call = code.call(node)
    target: ast.expr | None = (
        node.target if isinstance(node, ast.AugAssign) else node if isinstance(node, ast.Subscript) else None
    )
    if call and call.is_method and call.name.endswith("_"):
        target = call.receiver
    if target is None:
        return in_place_layer(code, call) if call else None
    tensor = base_of(target)
    written = [*code.of(target), *code.of(tensor), *code.of(getattr(code.statement(node), "value", None))]
    if not any(value.has(Mark.GRAD) for value in written):
        return fixed(node, UNSEEN, code.edit.append(tensor, ".data"))
    if isinstance(node, ast.AugAssign) and target is tensor and (edit := rebind(code, node)):
        return fixed(node, UNSAVED, edit)
    if call and not isinstance(code.parent(node), ast.Expr) and not isinstance(target, ast.Name):
        return fixed(node, UNSAVED, code.edit.append(target, ".clone()"))
    if isinstance(tensor, ast.Name) and without_data(target) is target and not is_parameter(code, tensor):
        copy = code.edit.insert_before(code.statement(node), f"{tensor.id} = {tensor.id}.clone()")
        return fixed(node, UNSAVED, copy) if copy else None
    return None


@saved_tensor_write.on(ast.Subscript, ast.AugAssign)
@saved_tensor_write.on(ast.Call, named=WRITES)
def write_under_a_variable(code: Code, node: ast.Subscript | ast.AugAssign | ast.Call) -> Answer:
    """In 0.3 no graph saw a write to a bare Tensor, so one through `.data` is the same whether it matters or not."""
    if isinstance(node, ast.Subscript):
        is_plain_store = isinstance(node.ctx, ast.Store) and not isinstance(code.parent(node), ast.AugAssign)
        target: ast.expr | None = node if is_plain_store else None
    else:
        target = node.target if isinstance(node, ast.AugAssign) else code.calls[node].receiver
    if not code.is_0_3 or target is None or code.relied(node, saved_tensor_write.name):
        return None
    while isinstance(target, ast.Subscript):
        target = target.value
    place = place_of(code, target)
    wrapped = code.project.survey(wrappings).get(place) if place else None
    known = code.facts.before(node) if isinstance(node, ast.AugAssign) and node.target is target else code.of(target)
    if not wrapped or known.any(lambda value: value.has(Mark.VARIABLE) or value.is_sequence):
        return None
    is_chained = isinstance(node, ast.Call) and not isinstance(code.parent(node), ast.Expr)
    callers_to_ask = 0 if place and place[0] is code.scope(node) else 3  # a local tensor is new in each call
    if is_chained or not is_in_a_graph(code, node, wrapped, callers_to_ask):
        is_kept = isinstance(target, ast.Attribute) and getattr(code.scope(node), "name", "") != "__init__"
        return undecided(node, f"a Variable wraps this tensor; if {UNSEEN}") if is_kept else None
    edit = code.edit.append(target, ".data")
    if known.all(lambda value: value.is_tensor or (value.is_unknown and not isinstance(node, ast.AugAssign))):
        return fixed(node, UNSEEN, edit)
    return review(node, UNSEEN, edit)


def is_parameter(code: Code, name: ast.Name) -> bool:
    """Then the caller may rely on the write."""
    return all(isinstance(mention.ctx, ast.Load) for mention in code.source.scopes.mentions(name))


def in_place_layer(code: Code, call: CallSite) -> Answer:
    constructors = [
        code.calls[origin] for origin in call.layers.origins if isinstance(origin, ast.Call) and origin in code.calls
    ]
    flags = [found.arg(None, "inplace") or next(iter(found.args[-1:]), None) for found in constructors or [call]]
    edits = [
        code.edit.replace(flag, "False") for flag in flags if isinstance(flag, ast.Constant) and flag.value is True
    ]
    return fixed(call.node, UNSAVED, *edits) if edits else None


@step_before_backward.on_call("step")
def traced_step(code: Code, call: CallSite) -> Answer:
    if not code.relied(call.node, step_before_backward.name) or call.receiver is None or call.node.args:
        return None
    if not is_pure(call.receiver) or call.is_ours:
        return None
    message = "a later backward pass uses the new weights with the old activations, which looks like a bug; it is kept"
    return fixed(call.node, message, code.edit.replace(call.node, "step_unseen({it})", helper=HELPER, it=call.receiver))


@step_before_backward.on_call("backward")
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
        elif following and following.name == "backward" and step and not code.facts.ran(following.node):
            message = "a later backward pass reuses the graph from before this step, which raises today if it needs these weights"
            return review(step.node, f"{message}; --run can tell, and keep the old result")
    return None
