import ast
from dataclasses import dataclass, field
from itertools import groupby

from migrate.facts import Fact, Kind, Mark
from migrate.rewrite import Answer, CallSite, Code, Edit, Project, Proposal, Rule, fixed, review
from migrate.rewrite.usage import assigned_value, is_pure

rule = Rule(
    "volatile",
    "Run what was computed from volatile Variables under torch.no_grad()",
    why="""In 0.3 nothing that was computed from a volatile Variable recorded a graph. The flag has had no effect since
    0.4, so evaluation runs out of memory, and gradients flow into targets that were meant to be constant. Each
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

VOLATILE = Mark.VOLATILE | Mark.VOLATILE_IF
SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Return)
MESSAGE = "this was computed from a volatile Variable, and recorded no graph"


@dataclass
class Plan:
    """What to do about each place where a volatile Variable meets something that would record a graph."""

    proposals: dict[Code, list[Proposal]] = field(default_factory=dict)
    handled: set[ast.AST] = field(default_factory=set)  # origins that reached such a place
    stuck: set[ast.AST] = field(default_factory=set)  # origins that reached one which needs a person


def volatile_part(known: Fact) -> Fact:
    return Fact(
        found
        for value in known
        for found in (value, *(v for item in value.items or () for v in item))
        if found.has(VOLATILE)
    )


def flags_of(known: Fact) -> set[ast.AST]:
    """The `Variable(...)` calls and `x.volatile = ...` targets that made it volatile."""
    return {
        origin
        for origin in volatile_part(known).origins
        if getattr(origin, "attr", "") == "volatile"
        or any(k.arg == "volatile" for k in getattr(origin, "keywords", ()))
    }


def setting_of(code: Code, origin: ast.AST) -> ast.expr | None:
    call = code.call(origin)
    return call.arg(None, "volatile") if call else assigned_value(code, origin)  # type: ignore[arg-type]


def operands(code: Code, node: ast.AST) -> list[ast.expr]:
    """Those of an operation that would record a graph today; none for any other node."""
    call = code.call(node)
    if call is None:
        sides = [node.left, node.right] if isinstance(node, ast.BinOp) else []
    elif call.name == "Variable" or (call.library and not call.library.startswith("torch.")):
        return []
    else:
        sides = [
            getattr(argument, "value", argument) if isinstance(argument, ast.Starred) else argument
            for argument in call.node.args
        ]
        sides += [keyword.value for keyword in call.node.keywords]
        callee_is_opaque = call.library is None and not code.of(call.receiver).any(
            lambda v: v.is_tensor or v.is_sequence
        )
        has_weights = callee_is_opaque and not (call.layers and "Loss" in call.name)
        if has_weights and not any(function.trains for function in code.facts.callees(call.node)):
            return sides
        sides += [call.receiver] if call.is_method and call.receiver else []
    learns = any(code.of(side).any(lambda value: value.has(Mark.GRAD) and not value.has(VOLATILE)) for side in sides)
    return sides if learns and not (call and call.is_ours) else []


def plan(project: Project) -> Plan:
    result = Plan()
    for code in project.files.values():
        reached: dict[ast.stmt, list[Fact]] = {}
        for node in (*code.source.all(ast.Call), *code.source.all(ast.BinOp)):
            known = [code.of(side) for side in operands(code, node)]
            known = [each for each in known if volatile_part(each)]
            if known and not code.of(node).all(lambda value: value.kind is Kind.NONE):
                reached.setdefault(code.statement(node), []).extend(known)
        headers = {}
        for statement, known in sorted(reached.items(), key=lambda pair: pair[0].lineno):
            origins = set().union(*map(flags_of, known))
            result.handled |= origins
            if not under_no_grad(code, statement):
                headers[statement] = header_for(code, statement, known, origins), origins
        result.proposals[code] = [
            proposal for run in runs(code, headers) for proposal in wrap(code, run, headers, result)
        ]
    return result


Headers = dict[ast.stmt, tuple[str | None, set[ast.AST]]]


def header_for(code: Code, statement: ast.stmt, known: list[Fact], origins: set[ast.AST]) -> str | None:
    """The `with` line for a statement, if there is one that is right every time that it runs."""
    if not isinstance(statement, SIMPLE) or also_learns(code, statement):
        return None
    if any(each.all(lambda value: value.has(Mark.VOLATILE) or bool(value.items)) for each in known):
        return "with {torch}.no_grad():"
    local = all(origin in code.source.parents and code.scope(origin) is code.scope(statement) for origin in origins)
    settings = [setting_of(code, origin) for origin in origins] if local else []
    if (
        len({ast.unparse(setting) for setting in settings if setting}) != 1
        or not settings[0]
        or not is_pure(settings[0])
    ):
        return None
    setting = settings[0]
    if isinstance(setting, ast.Constant):
        # Made volatile on one branch only: the branch's own condition is the flag.
        conditions = {branch_condition(code, origin, statement) for origin in origins}
        if len(conditions) != 1 or (found := conditions.pop()) is None:
            return None
        setting = found
    is_negation = isinstance(setting, ast.UnaryOp) and isinstance(setting.op, ast.Not)
    enabled = ast.unparse(ast.UnaryOp(ast.Not(), setting))
    if isinstance(setting, ast.UnaryOp) and is_negation:
        is_bool = isinstance(setting.operand, ast.Compare) or code.of(setting.operand).one.dtype == "mask"
        enabled = ast.unparse(setting.operand) if is_bool else f"bool({ast.unparse(setting.operand)})"
    return "with {torch}.set_grad_enabled(" + enabled.replace("{", "{{").replace("}", "}}") + "):"


def branch_condition(code: Code, origin: ast.AST, use: ast.stmt) -> ast.expr | None:
    statement = code.statement(origin)
    branch = code.parent(statement)
    if (
        not isinstance(branch, ast.If)
        or not is_pure(branch.test)
        or code.parent(branch) not in set(code.ancestors(use))
    ):
        return None
    if isinstance(outer := code.parent(branch), ast.If) and outer.orelse == [branch]:
        return None
    return branch.test if statement in branch.body else ast.UnaryOp(ast.Not(), branch.test)


def also_learns(code: Code, statement: ast.stmt) -> bool:
    """Whether the statement also gives a result that was not volatile and needs its graph."""
    value = getattr(statement, "value", None)
    results = value.elts if isinstance(value, ast.Tuple) else [value]
    targets = [code.facts.before(statement)] if isinstance(statement, ast.AugAssign) else []
    known = (*map(code.of, results), *targets)
    return any(each.all(lambda result: result.has(Mark.GRAD) and not result.has(VOLATILE)) for each in known)


def under_no_grad(code: Code, node: ast.AST) -> bool:
    managers = (
        item.context_expr for parent in code.ancestors(node) if isinstance(parent, ast.With) for item in parent.items
    )
    return any(code.call(manager, "no_grad", "set_grad_enabled") for manager in managers)


def runs(code: Code, headers: Headers) -> list[list[ast.stmt]]:
    """Statements that follow each other and take the same header."""

    def run_of(numbered: tuple[int, ast.stmt]) -> object:
        number, statement = numbered
        block = code.edit.block_of(statement)
        return id(block), block.index(statement) - number, headers[statement][0] or number

    return [[statement for _, statement in run] for _, run in groupby(enumerate(headers), run_of)]


def wrap(code: Code, run: list[ast.stmt], headers: Headers, result: Plan) -> list[Proposal]:
    header = headers[run[0]][0]
    if header and (edits := code.edit.nest(run, header)):
        return [fixed(run[0], MESSAGE, *edits)]
    result.stuck.update(*(headers[statement][1] for statement in run))
    return [review(run[0], f"{MESSAGE}, at least some of the time; run it under torch.no_grad() in those cases")]


@rule.on(ast.Module)
def computations(code: Code, _: ast.Module) -> Answer:
    return code.project.survey(plan).proposals[code] if code.is_0_3 else None


def flag_removal(code: Code, origin: ast.AST, setting: ast.expr, removal: Edit) -> Answer:
    if not code.is_0_3:
        return fixed(origin, "volatile has had no effect since 0.4", removal)
    survey = code.project.survey(plan)
    if origin in survey.stuck:
        return None  # it stays, as the mark of what is left to review
    copies_a_flag = getattr(setting, "attr", "") == "volatile"
    if origin in survey.handled or code.of(setting).const is False or copies_a_flag or not escapes(code, origin):
        return fixed(origin, "volatile has no effect today", removal)
    return review(
        origin,
        "volatile has no effect today, and it is not clear where this Variable goes; run what uses it under torch.no_grad()",
    )


def escapes(code: Code, origin: ast.AST) -> bool:
    """Whether the Variable leaves its function, with some caller unaccounted for."""
    scope = code.scope(origin)
    leaving = [node.value for node in ast.walk(scope) if isinstance(node, ast.Return | ast.Yield)]
    stores = (node for node in ast.walk(scope) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    outgoing = (
        *map(code.of, leaving),
        *(code.of(node) for node in stores),
        *(code.facts.elements(code.of(n)) for n in leaving),
    )
    leaves = isinstance(scope, ast.Lambda) or any(origin in flags_of(known) for known in outgoing)
    return leaves and not code.of(setting_of(code, origin)).all(lambda value: value.const is False)


@rule.on_call("Variable")
def keyword(code: Code, call: CallSite) -> Answer:
    flag = call.keyword("volatile")
    if flag is None or call.library != "torch.autograd.Variable":
        return None
    return flag_removal(code, call.node, flag.value, code.edit.remove_argument(call.node, flag))


@rule.on(ast.Attribute)
def attribute(code: Code, node: ast.Attribute) -> Answer:
    if node.attr != "volatile" or not code.of(node.value).all(lambda value: value.is_tensor or value.is_unknown):
        return None
    if setting := assigned_value(code, node):
        return flag_removal(code, node, setting, code.edit.delete(code.statement(node)))
    is_option = getattr(node.value, "id", getattr(node.value, "attr", "")) in ("args", "opt", "opts", "config", "self")
    if not code.is_0_3 or is_option or not isinstance(node.ctx, ast.Load) or isinstance(code.parent(node), ast.keyword):
        return None
    message = ".volatile is always false today; gradient mode has taken its place"
    match code.parent(node):
        case ast.Compare(_, [ast.Eq() | ast.Is()], [ast.Constant(False)]) | ast.UnaryOp(ast.Not()) as negation:
            return fixed(node, message, code.edit.replace(negation, "{torch}.is_grad_enabled()"))
    return fixed(node, message, code.edit.replace(node, "not {torch}.is_grad_enabled()", loose=True))


@rule.on(ast.BinOp)
def gradient_in_arithmetic(code: Code, node: ast.BinOp) -> Answer:
    sides = [code.of(node.left), code.of(node.right)]
    has_gradient = any(side.all(lambda value: value.has(Mark.GRADIENT) and not value.has(Mark.GRAD)) for side in sides)
    if not code.is_0_3 or not has_gradient or not any(side.any(lambda value: value.has(Mark.GRAD)) for side in sides):
        return None
    if under_no_grad(code, node) or getattr(code.parent(node), "attr", "") in ("data", "detach"):
        return None
    message = "gradients were volatile, so this recorded no graph"
    if any("create_graph" in source.text for source in code.project.files):
        return review(node, f"{message}, unless it came from create_graph=True", code.edit.append(node, ".detach()"))
    return fixed(node, message, code.edit.append(node, ".detach()"))
