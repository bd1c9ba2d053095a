import ast

from migrate.facts import DType, Kind
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, note
from migrate.rewrite.usage import assigned_value

adam_eps = Rule(
    "adam-eps",
    "Keep the place of eps in Adam's formula",
    why="""Adam added `eps` before the bias correction, and adds it afterwards today, so over the first thousand steps
    the old `eps` was up to 30 times larger in effect. With the default of 1e-8 that is only noted. With a larger one,
    as in reinforcement learning, or where a run shows only tiny gradients, a hook rescales it before each step.""",
    before="optimizer = torch.optim.Adam(nn.Linear(2, 1).parameters(), eps=1e-3)",
    after="optimizer = with_old_eps(torch.optim.Adam(nn.Linear(2, 1).parameters(), eps=1e-3))",
    cures_elsewhere=True,
)

adam_betas = Rule(
    "adam-betas",
    "Write Adam's betas as floats",
    why="`betas=(0, 0.9)` mixed an int with a float, which today raises.",
    before="optimizer = torch.optim.Adam(nn.Linear(2, 1).parameters(), betas=(0, 0.9))",
    after="optimizer = torch.optim.Adam(nn.Linear(2, 1).parameters(), betas=(0.0, 0.9))",
)

adam_state = Rule(
    "adam-state",
    "Keep an optimiser's step count in a tensor",
    why="""A subclass that fills in the optimiser's state set `step` to the int 0. torch's own `step()` needs a tensor
    today.""",
    before="""
        class SharedAdam(torch.optim.Adam):
            def share(self, weight):
                self.state[weight]['step'] = 0
    """,
    after="""
        class SharedAdam(torch.optim.Adam):
            def share(self, weight):
                self.state[weight]['step'] = torch.tensor(0.0)
    """,
    cures_elsewhere=True,
)

HELPER = '''
def with_old_eps(adam):
    """Make Adam add eps before the bias correction, as PyTorch 0.4 did."""

    def rescale(optimizer, args, kwargs):
        for group in optimizer.param_groups:
            steps = [int(optimizer.state[p]["step"]) for p in group["params"] if optimizer.state.get(p)]
            correction = 1 - group["betas"][1] ** (max(steps, default=0) + 1)
            group["eps"] = group.setdefault("old_eps", group["eps"]) / correction ** 0.5

    adam.register_step_pre_hook(rescale)
    return adam
'''
DEFAULT_EPS = 1e-8


@adam_eps.on_call("Adam")
def eps(code: Code, call: CallSite) -> Answer:
    if (
        not call.is_from("torch.optim")
        or getattr(getattr(code.parent(call.node), "func", None), "id", "") == "with_old_eps"
    ):
        return None
    given = call.arg(3, "eps")
    is_default = given is None or (isinstance(value := code.of(given).const, float) and value <= DEFAULT_EPS)
    if is_default and not code.relied(call.node, adam_eps.name):
        return note(
            call.node,
            "Adam adds eps at another point today; at the default that moves only weights whose gradients are near 1e-7",
        )
    message = "Adam added eps before the bias correction, and adds it afterwards today"
    return fixed(call.node, message, code.edit.wrap(call.node, "with_old_eps({it})", HELPER))


@adam_betas.on_call("Adam", "Adamax", "SparseAdam")
def betas(code: Code, call: CallSite) -> Answer:
    given = call.arg(2, "betas")
    if not call.is_from("torch.optim") or not isinstance(given, ast.Tuple | ast.List):
        return None
    proposals = []
    for beta in given.elts:
        if code.of(beta).any(lambda value: value.dtype is DType.LONG):
            edit = (
                code.edit.replace(beta, f"{beta.value!r}.0")
                if isinstance(beta, ast.Constant)
                else code.edit.wrap(beta, "float({it})")
            )
            proposals.append(fixed(beta, "both betas must be floats today", edit))
    return proposals


@adam_state.on(ast.Subscript)
def step_count(code: Code, node: ast.Subscript) -> Answer:
    value = assigned_value(code, node)
    if value is None or code.of(node.slice).const != "step" or not isinstance(value, ast.Constant):
        return None
    owner = code.of(next((parent for parent in code.ancestors(node) if isinstance(parent, ast.ClassDef)), None)).one
    base = owner.ref.library_base("torch.optim.") if owner.kind is Kind.CLASS else None
    if base in (None, "torch.optim.Optimizer", "torch.optim.SparseAdam") or steps_by_itself(owner.ref.node):
        return None
    edit = code.edit.replace(value, f"{{torch}}.tensor({float(value.value)})")  # type: ignore[arg-type]
    return fixed(value, "torch's optimisers keep the step count in a tensor today", edit)


def steps_by_itself(node: ast.ClassDef) -> bool:
    steps = (method for method in node.body if isinstance(method, ast.FunctionDef) and method.name == "step")
    return any(".step(" not in ast.unparse(method) for method in steps)
