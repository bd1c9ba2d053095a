import ast

from codemods.autograd.graphs import under_no_grad
from codemods.autograd.no_grad_plan import flags_of, plan
from codemods.searching import is_named_in
from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Edit, Project, Rule, fixed, note, review
from migrate.rewrite.usage import assigned_value, is_only_used

rule = Rule(
    "volatile",
    "Run what was computed from volatile Variables under torch.no_grad()",
    why="""In 0.3 nothing that was computed from a volatile Variable recorded a graph. The flag has had no effect
    since 0.4, so evaluation runs out of memory, and gradients flow into targets that were meant to be constant. Each
    statement that a volatile Variable reaches goes under `no_grad`, in whatever file it is. In 0.4 code the flag is
    only removed.""",
    before="""
        model = nn.Linear(2, 1)
        x = Variable(torch.rand(3, 2), volatile=True)
        y = model(x)
    """,
    after="""
        model = nn.Linear(2, 1)
        x = Variable(torch.rand(3, 2))
        with torch.no_grad():
            y = model(x)
    """,
)


@rule.on(ast.Module)
def computations(code: Code, _: ast.Module) -> Answer:
    return code.project.survey(plan).proposals[code] if code.is_0_3 else None


@rule.harmless_if
def is_planned_for(code: Code, node: ast.expr) -> bool:
    """Or leaves the graph at once."""
    if {code.statement(node), code.scope(node)} & code.project.survey(plan).covered:
        return True
    if isinstance(method := code.scope(node), ast.FunctionDef) and method.name == "backward":
        if "staticmethod" in map(ast.unparse, method.decorator_list):
            return True  # autograd turns gradients off there by itself
    return isinstance(node, ast.expr) and is_only_used(
        code, node, lambda place: getattr(code.parent(place), "attr", "") in ("data", "detach")
    )


@rule.on_unanswered
def costs_only_memory(code: Code, node: ast.AST) -> Answer:
    """Backward from a volatile Variable raised, so only a gradient, or a flag that is taken back, can change one."""
    is_gradient = any(value.has(Mark.GRADIENT) for part in ast.walk(node) for value in code.of(part))
    if is_gradient or not code.project.survey(only_sets_flags):
        return None
    message = f"{code.text(node)} was volatile in the run; its numbers are the same, and torch.no_grad() saves memory"
    return note(node, message)


def only_sets_flags(project: Project) -> bool:
    has_flags = any(source.named(ast.keyword, "volatile") for source in project.files)
    return has_flags and not any(source.named(ast.Attribute, "volatile") for source in project.files)


def flag_removal(code: Code, origin: ast.AST, setting: ast.expr, removal: Edit) -> Answer:
    if not code.is_0_3:
        return fixed(origin, "volatile has had no effect since 0.4", removal)
    survey = code.project.survey(plan)
    copies_a_flag = getattr(setting, "attr", "") == "volatile"
    gone = fixed(origin, "volatile has no effect today", removal).tied_to(origin)
    is_followed = origin in survey.handled or code.facts.ran(origin) or not escapes(code, origin)
    if is_followed or code.of(setting).const is False or copies_a_flag:
        return gone
    advice = "run what uses it under torch.no_grad()"
    return [
        gone,
        review(origin, f"volatile has no effect today, and it is not clear where this Variable goes; {advice}"),
    ]


def escapes(code: Code, flag: ast.AST) -> bool:
    """Whether the Variable leaves its function for somewhere that cannot be followed."""
    scope = code.scope(flag)
    inside = list(ast.walk(scope))
    stored = [code.of(node) for node in inside if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    returned = [code.of(node.value) for node in inside if isinstance(node, ast.Return | ast.Yield)]
    returned += [code.of(scope.body)] if isinstance(scope, ast.Lambda) else []
    if scope in code.project.survey(followed_functions):
        returned = []
    return any(flag in flags_of(known) | flags_of(code.facts.elements(known)) for known in stored + returned)


def followed_functions(project: Project) -> set[ast.AST]:
    """Those whose results are seen to arrive somewhere, and not only at `__next__` or its like."""
    calls = [(code, call) for code in project.files.values() for call in code.calls.values()]
    implicit = {
        code.scope(call.node) for code, call in calls if getattr(code.scope(call.node), "name", "").startswith("__")
    }
    edges = [(code.scope(call.node), callee.node) for code, call in calls for callee in code.facts.callees(call.node)]
    while more := {callee for caller, callee in edges if caller in implicit} - implicit:
        implicit |= more
    return {callee for caller, callee in edges if caller not in implicit or getattr(caller, "name", "") == "__init__"}


@rule.on_call("Variable")
def keyword(code: Code, call: CallSite) -> Answer:
    flag = call.keyword("volatile")
    if flag is None or call.library != "torch.autograd.Variable":
        return None
    return flag_removal(code, call.node, flag.value, code.edit.remove_argument(call.node, flag))


@rule.on(ast.keyword, named=["volatile"])
def keyword_passed_on(code: Code, flag: ast.keyword) -> Answer:
    """One that reaches `Variable` through `**kwargs` or a subclass, where the facts lose it."""
    call = code.call(code.parent(flag))
    if not code.is_0_3 or call is None or call.library not in (None, "builtins.dict", "functools.partial"):
        return None
    if call.name == "dict" and not any(other.is_opaque for _, other in code.project.calls("Variable")):
        return None
    if code.of(flag.value).const is False or getattr(flag.value, "attr", "") == "volatile":
        return None
    callees = code.facts.callees(call.node)
    if callees and all(any(parameter.arg == "volatile" for parameter in callee.parameters) for callee in callees):
        return None
    message = "volatile has no effect today, and this flag is passed on where it cannot be followed"
    return review(call.node, f"{message}; remove it, and run what uses the Variable under torch.no_grad()")


@rule.on(ast.Attribute, named=["volatile"])
def attribute(code: Code, node: ast.Attribute) -> Answer:
    if not code.of(node.value).all(lambda value: value.is_tensor or value.is_unknown):
        return None
    if setting := assigned_value(code, node):
        return flag_removal(code, node, setting, code.edit.delete(code.statement(node)))
    is_option = getattr(node.value, "id", getattr(node.value, "attr", "")) in ("args", "opt", "opts", "config", "self")
    if not code.is_0_3 or is_option or not isinstance(node.ctx, ast.Load) or isinstance(code.parent(node), ast.keyword):
        return None
    message = ".volatile is always false today; gradient mode has taken its place"
    if any(
        flag in code.source.parents and code.scope(flag) is code.scope(node) for flag in flags_of(code.of(node.value))
    ):
        return review(node, f"{message}, and this Variable was volatile")
    if code.of(node.value).any(lambda value: value.has(Mark.GRADIENT)):
        return review(node, f"{message}, and a gradient was volatile unless it had a graph of its own")
    match code.parent(node):
        case ast.Compare(_, [ast.Eq() | ast.Is()], [ast.Constant(False)]) | ast.UnaryOp(ast.Not()) as negation:
            return fixed(node, message, code.edit.replace(negation, "{torch}.is_grad_enabled()"))
    return fixed(node, message, code.edit.replace(node, "not {torch}.is_grad_enabled()"))


@rule.on(ast.BinOp)
def gradient_in_arithmetic(code: Code, node: ast.BinOp) -> Answer:
    sides = [code.of(node.left), code.of(node.right)]
    has_gradient = any(side.all(lambda value: value.has(Mark.GRADIENT) and not value.has(Mark.GRAD)) for side in sides)
    if not code.is_0_3 or not has_gradient or not any(side.any(lambda value: value.has(Mark.GRAD)) for side in sides):
        return None
    if under_no_grad(code, node) or getattr(code.parent(node), "attr", "") in ("data", "detach"):
        return None
    message = "gradients were volatile, so this recorded no graph"
    if is_named_in(code.project, "create_graph"):
        return review(node, f"{message}, unless it came from create_graph=True", code.edit.append(node, ".detach()"))
    return fixed(node, message, code.edit.append(node, ".detach()"))
