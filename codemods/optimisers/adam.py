import ast

from codemods.callees import BY_NAME, Reached, Way, on_reaching
from migrate.facts import DType, Fact, Kind, Value
from migrate.rewrite import Answer, Code, Project, Rule, fixed, note, review
from migrate.rewrite.usage import assigned_value, definition

adam_eps = Rule(
    "adam-eps",
    "Keep the place of eps in Adam's formula",
    why="""Adam added `eps` before the bias correction, and adds it afterwards today, so over the first thousand steps
    the old `eps` was up to 30 times larger in effect. With the default of 1e-8 that is only noted. With a larger one,
    as in reinforcement learning, or one that the source does not show, or where a run shows that it changes the
    length of an update by over 1%, a hook rescales it before each step.""",
    before="optimizer = torch.optim.Adam(nn.Linear(2, 1).parameters(), eps=1e-3)",
    after="optimizer = with_old_eps(torch.optim.Adam(nn.Linear(2, 1).parameters(), eps=1e-3))",
    cures_elsewhere=True,
)

default_eps = Rule(
    "default-adam-eps",
    "Keep the place of Adam's eps at its default value too",
    why="This is `adam-eps` where nothing shows that it matters, and `--select adam-eps` includes it.",
    before="optimizer = torch.optim.Adam(nn.Linear(2, 1).parameters())",
    after="optimizer = with_old_eps(torch.optim.Adam(nn.Linear(2, 1).parameters()))",
    opt_in=True,
    part_of=(adam_eps.name,),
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

    if isinstance(adam, {torch}.optim.Adam):
        adam.register_step_pre_hook(rescale)
    return adam
'''
DEFAULT_EPS = 1e-8


@on_reaching(adam_eps, "Adam", BY_NAME, either_way=True)
def eps(code: Code, call: Reached) -> Answer:
    if not uses_torchs_formula(code, call):
        return None
    if is_slight(code, call):
        return note(
            call.node, "Adam adds eps at another point today, which seldom matters at 1e-8; --select adam-eps keeps it"
        )
    return keep_eps(code, call)


@on_reaching(default_eps, "Adam", BY_NAME, either_way=True)
def slight_eps(code: Code, call: Reached) -> Answer:
    return keep_eps(code, call) if uses_torchs_formula(code, call) and is_slight(code, call) else None


def classes_of(code: Code, call: Reached) -> Fact:
    return code.of(enclosing_class(code, call.node) if call.way is Way.INITIALISED else call.node.func)


def uses_torchs_formula(code: Code, call: Reached) -> bool:
    is_migrated = "def with_old_eps(" in code.source.text  # by a release that kept no record
    return call.is_from("torch.optim") and not is_migrated and not classes_of(code, call).all(has_own_formula)


def is_slight(code: Code, call: Reached) -> bool:
    return has_default_eps(code, call) and not code.relied(call.node, adam_eps.name)


def keep_eps(code: Code, call: Reached) -> Answer:
    owners = classes_of(code, call)
    message = "Adam added eps before the bias correction, and adds it afterwards today"
    if call.way is Way.PREPARED:
        template = "lambda *args, make={it}, **kwargs: with_old_eps(make(*args, **kwargs))"
        return fixed(call.node, message, code.edit.wrap(call.node, template, HELPER))
    if call.way is Way.CALLED:
        edit = code.edit.wrap(call.node, "with_old_eps({it})", HELPER)
    elif isinstance(method := code.scope(call.node), ast.FunctionDef) and method.args.args:
        edit = code.edit.insert_after(
            code.statement(call.node), f"with_old_eps({method.args.args[0].arg})", helper=HELPER
        )
    else:
        return review(call.node, message)
    heirs = [
        Value(Kind.CLASS, ref=heir) for owner in owners if owner.kind is Kind.CLASS for heir in owner.ref.descendants()
    ]
    if owners.any(has_own_formula) or (call.way is Way.INITIALISED and any(map(has_own_formula, heirs))):
        return review(call.node, f"{message}, except in a subclass that has its own step()", edit)
    return fixed(call.node, message, edit)


def has_default_eps(code: Code, call: Reached) -> bool:
    if given := call.arg(3, "eps"):
        return isinstance(value := code.of(given).const, float) and value <= DEFAULT_EPS
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return False
    if code.facts.elements(code.of(call.arg(0, "params"))).any(
        lambda group: group.kind is Kind.DICT
    ) and code.project.survey(has_eps_as_key):
        return False
    unpacked = (definition(code, keyword.value) for keyword in call.node.keywords if keyword.arg is None)
    return all(is_written_out(code, each) and not code.project.survey(has_eps_as_key) for each in unpacked)


def is_written_out(code: Code, settings: ast.expr) -> bool:
    if isinstance(settings, ast.Dict):
        return all(isinstance(key, ast.Constant) for key in settings.keys)
    call = code.call(settings, "dict")
    return call is not None and not call.args and not call.is_opaque


def has_eps_as_key(project: Project) -> bool:
    keys = (node for source in project.files if "eps" in source.text for node in source.all(ast.Constant))
    return any(key.value == "eps" for key in keys) or any(
        call.keyword("eps") for _, call in project.calls("dict", "update")
    )


def enclosing_class(code: Code, node: ast.AST) -> ast.ClassDef | None:
    return next((parent for parent in code.ancestors(node) if isinstance(parent, ast.ClassDef)), None)


def has_own_formula(value: Value) -> bool:
    is_adam = value.kind is Kind.CLASS and value.ref.library_base("torch.optim.Adam")
    return bool(is_adam) and any(steps_by_itself(known.node) for known in value.ref.lineage())


@on_reaching(adam_betas, "Adam", "Adamax", "SparseAdam", BY_NAME, either_way=True)
def betas(code: Code, call: Reached) -> Answer:
    given = call.arg(2, "betas")
    given = given and definition(code, given)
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
    owner = code.of(enclosing_class(code, node)).one
    base = owner.ref.library_base("torch.optim.") if owner.kind is Kind.CLASS else None
    if base in (None, "torch.optim.Optimizer", "torch.optim.SparseAdam") or steps_by_itself(owner.ref.node):
        return None
    edit = code.edit.replace(value, f"{{torch}}.tensor({float(value.value)})")  # type: ignore[arg-type]
    return fixed(value, "torch's optimisers keep the step count in a tensor today", edit)


def steps_by_itself(node: ast.ClassDef) -> bool:
    steps = (method for method in node.body if isinstance(method, ast.FunctionDef) and method.name == "step")
    return any(".step(" not in ast.unparse(method) for method in steps)
