"""Work out, for the whole project, which statements `volatile` puts under `torch.no_grad()`."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby

from codemods.autograd.graphs import training_functions, under_no_grad
from codemods.autograd.no_grad_regions import Regions
from codemods.ordering import start_of
from migrate.facts import OURS, Fact, Kind, Mark, Value
from migrate.rewrite import CallSite, Code, Project, Proposal, fixed, review
from migrate.rewrite.usage import assigned_value, feeds_backward, is_pure

VOLATILE = Mark.VOLATILE | Mark.VOLATILE_IF
SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Return)
NO_GRAD = "with {torch}.no_grad():"
MESSAGE = "this was computed from a volatile Variable, and recorded no graph"


@dataclass
class Plan:
    proposals: dict[Code, list[Proposal]] = field(default_factory=dict)
    handled: set[ast.AST] = field(default_factory=set)  # flags whose Variable met something that records a graph
    covered: set[ast.AST] = field(default_factory=set)  # statements and functions that the proposals speak for
    stuck: set[ast.AST] = field(default_factory=set)  # flags with a place that needs a person


@dataclass(eq=False)
class Step:
    """A statement in which a volatile Variable goes into something that would record a graph today."""

    code: Code
    statement: ast.stmt
    operands: list[Fact] = field(default_factory=list)
    flags: set[ast.AST] = field(default_factory=set)
    callees: set[ast.AST] = field(default_factory=set)  # the project's functions that it runs, at any depth
    is_direct: bool = False  # it records by itself, not only through those functions
    seen: bool | None = None  # whether a run saw it volatile every time; None if never
    header: str | None = None


def parts(known: Fact) -> list[Value]:
    """The alternatives, with tuples opened."""
    found = [value for value in known if value.kind is not Kind.TUPLE or value.items is None]
    return found + [
        part for value in known if value.kind is Kind.TUPLE for item in value.items or () for part in parts(item)
    ]


def flags_of(known: Fact) -> set[ast.AST]:
    """The `Variable(...)` calls and `x.volatile = ...` targets that made it volatile."""
    origins = (origin for value in parts(known) if value.has(VOLATILE) for origin in value.origins)
    return {
        origin
        for origin in origins
        if getattr(origin, "attr", "") == "volatile"
        or any(k.arg == "volatile" for k in getattr(origin, "keywords", ()))
    }


def setting_of(code: Code, flag: ast.AST) -> ast.expr | None:
    call = code.call(flag)
    return call.arg(None, "volatile") if call else assigned_value(code, flag) if isinstance(flag, ast.expr) else None


def learns(known: Fact) -> bool:
    return any(value.has(Mark.GRAD) and not value.has(VOLATILE) for value in parts(known))


def surely_learns(known: Fact) -> bool:
    """Whether it, or one item of it, needs its graph and shows no sign of being volatile."""
    columns = zip(*(value.items for value in known if value.kind is Kind.TUPLE and value.items), strict=False)
    whole = [value for value in known if value.kind is not Kind.TUPLE]
    groups = [whole, *([value for item in column for value in parts(item)] for column in columns)]
    return any(learns(Fact(group)) and not any(value.has(VOLATILE) for value in group) for group in groups)


def operands(code: Code, node: ast.expr) -> tuple[list[ast.expr], bool]:
    """What goes into an operation, and whether it records a graph by itself."""
    if isinstance(node, ast.BinOp) and not code.call_on(node, "backward"):
        return [node.left, node.right], learns(code.of(node.left)) or learns(code.of(node.right))
    call = code.call(node)
    if (
        call is None
        or code.call_on(node, "backward")
        or call.name in ("Variable", "backward")
        or (call.library and not call.library.startswith("torch."))
    ):
        return [], False
    sides = [argument.value if isinstance(argument, ast.Starred) else argument for argument in call.node.args]
    sides += [keyword.value for keyword in call.node.keywords]
    callee = code.of(call.node.func)
    if call.is_ours and callee.all(lambda value: value.kind in (Kind.FUNCTION, Kind.INSTANCE, Kind.CLASS)):
        return sides, False
    if call.is_method and call.name in ("append", "extend", "insert", "format"):
        return [], False
    on_data = call.is_method and code.of(call.receiver).any(lambda value: value.is_tensor)
    if call.library is None and not on_data and not (call.layers and "Loss" in call.name):
        return sides, True  # a layer, or something unknown that can have weights
    sides += [call.receiver] if call.is_method and call.receiver else []
    return sides, any(learns(code.of(side)) for side in sides)


def may_take_a_flag(code: Code, node: ast.expr) -> bool:
    """A quick look. A flag is among a value's origins, and those are in the project."""
    if isinstance(node, ast.BinOp):
        return code.of(node.left).is_local or code.of(node.right).is_local
    assert isinstance(node, ast.Call)
    sides = [*node.args, *(keyword.value for keyword in node.keywords), getattr(node.func, "value", None)]
    sides += [side.value for side in node.args if isinstance(side, ast.Starred)]
    return any(value.is_local and value.kind not in OURS for side in sides for value in code.of(side))


def find_steps(project: Project) -> list[Step]:
    steps: dict[ast.stmt, Step] = {}
    for code in project.files.values():
        for node in (*code.source.all(ast.Call), *code.source.all(ast.BinOp)):
            if not may_take_a_flag(code, node):
                continue
            sides, is_direct = operands(code, node)
            known = [code.of(side) for side in sides]
            lists = (each.where(lambda value: value.is_sequence and value.items is None) for each in known)
            known += [code.facts.elements(each) for each in list(lists) if each]
            known = [each for each in known if flags_of(each)]
            if known and (is_direct or code.facts.callees(node)):
                step = steps.setdefault(code.statement(node), Step(code, code.statement(node)))
                step.operands += known
                step.flags.update(*map(flags_of, known))
                step.callees |= project.functions_reached(node)
                step.is_direct |= is_direct
    # A call of the project's own function counts only for the flags that reach something in there which records.
    direct: dict[ast.AST, set[ast.AST]] = defaultdict(set)
    for step in steps.values():
        if step.is_direct:
            direct[step.code.scope(step.statement)] |= step.flags
    for step in steps.values():
        if not step.is_direct:
            step.flags &= set().union(*(direct.get(callee, ()) for callee in step.callees))
            step.operands = [each for each in step.operands if flags_of(each) & step.flags]
    for code in project.files.values() if project.facts.has_trace else ():
        for node in (*code.source.all(ast.Call), *code.source.all(ast.BinOp)):
            if code.relied(node, "volatile"):
                step = steps.setdefault(code.statement(node), Step(code, code.statement(node), is_direct=True))
                step.callees |= project.functions_reached(node)
                step.seen = step.seen is not False and code.facts.always_relied(node, "volatile")
    found = (step for step in steps.values() if step.flags or step.seen is not None)
    places = {code: place for place, code in enumerate(project.files.values())}
    return sorted(found, key=lambda step: (places[step.code], start_of(step.statement)))


def plan(project: Project) -> Plan:
    result = Plan({code: [] for code in project.files.values()})
    steps = find_steps(project) if any("volatile" in source.text for source in project.files) else []
    if not steps:
        return result
    trains = project.survey(training_functions)
    for step in steps:
        result.handled |= step.flags
        result.covered |= {step.statement, *step.callees} if step.flags else set()
        header = None if step.callees & trains else header_for(step)
        # Backward from a volatile Variable raised, so there the flag was lost in a way that the facts missed.
        is_lost = header == NO_GRAD and not is_cut_off(step) and feeds_backward(step.code, step.statement)
        step.header = None if is_lost else header
    remaining = [step for step in uncovered(steps) if step.header or step.is_direct or not step.callees & trains]
    # Outer calls first, so that the one finding for a flag stands where a person would put the block.
    remaining.sort(key=lambda step: step.header is None and step.is_direct)
    quiet = [step for step in remaining if step.header == NO_GRAD]
    for code, some in groupby(quiet, lambda step: step.code):
        silent = {step.statement for step in steps if step.code is code and step.header == NO_GRAD}
        wrap_widely(Regions(code, silent), list(some), result)
    for _, run in groupby(enumerate(step for step in remaining if step.header != NO_GRAD), lambda pair: run_key(*pair)):
        wrap([step for _, step in run], result)
    return result


def wrap_widely(regions: Regions, steps: list[Step], result: Plan) -> None:
    """One decorator for a function, or else one block for a loop or for statements that are near each other."""
    code = steps[0].code
    places: dict[ast.stmt, list[Step]] = defaultdict(list)
    for step in steps:
        places[regions.function_around(step.statement) or regions.around(step.statement)].append(step)
    functions = [place for place in places if isinstance(place, ast.FunctionDef)]
    others = sorted(places.keys() - functions, key=start_of)
    whole_functions: list[list[ast.stmt]] = [[function] for function in functions]
    for region in (*whole_functions, *regions.joined(others)):
        inside = [step for place in region for step in places.get(place, ())]
        if isinstance(region[0], ast.FunctionDef):
            edits = list(filter(None, [code.edit.decorate(region[0], "{torch}.no_grad()")]))
        else:
            edits = code.edit.nest(region, NO_GRAD) or []
        if edits:
            flags = [flag for step in inside for flag in step.flags]
            result.proposals[code].append(fixed(inside[0].statement, MESSAGE, *edits).tied_to(*flags))
            result.covered |= {node for place in region for node in ast.walk(place) if isinstance(node, ast.stmt)}
        else:
            for step in inside:
                wrap([step], result)


def is_cut_off(step: Step) -> bool:
    """As in `fake = Variable(generator(noise).data)`, where the result has left the volatile Variable behind."""
    value = getattr(step.statement, "value", None)
    if (wrapper := step.code.call(value, "Variable")) and wrapper.args:
        value = wrapper.args[0]
    return isinstance(value, ast.Attribute) and value.attr == "data"


def uncovered(steps: list[Step]) -> list[Step]:
    """Without those whose function gets the Variable only from a statement that is wrapped itself."""
    quiet: dict[ast.AST, set[ast.AST]] = defaultdict(set)  # for each function, the flags of its wrapped callers
    for step in steps:
        if step.header or under_no_grad(step.code, step.statement):
            for callee in step.callees - {step.code.scope(step.statement)}:
                quiet[callee] |= step.flags

    # All instances of a class are alike to the facts, so such a flag seems to come out of other programs' models too.
    homes = {flag: step.code for step in steps for flag in step.flags if flag in step.code.source.parents}
    contained = {flag for flag, code in homes.items() if is_contained(code, flag, steps)}

    def is_covered(step: Step) -> bool:
        scope = step.code.scope(step.statement)
        made_here = any(flag in step.code.source.parents and step.code.scope(flag) is scope for flag in step.flags)
        return not made_here and step.flags <= quiet[scope] | (contained if quiet[scope] else set())

    return [step for step in steps if not under_no_grad(step.code, step.statement) and not is_covered(step)]


def is_contained(code: Code, flag: ast.AST, steps: list[Step]) -> bool:
    """Whether the Variable leaves the function that makes it only through statements that are wrapped."""
    if not isinstance(home := code.scope(flag), ast.FunctionDef):
        return False
    inside = list(ast.walk(home))
    leaving: list[ast.AST | None] = [node.value for node in inside if isinstance(node, ast.Return | ast.Yield)]
    leaving += [
        node for node in inside if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
    ]
    known = [each for node in leaving for each in (code.of(node), code.facts.elements(code.of(node)))]
    statements = set(inside)
    own = [step for step in steps if step.statement in statements and flag in step.flags]
    is_wrapped = bool(own) and all(step.header or under_no_grad(code, step.statement) for step in own)
    return is_wrapped and not any(flag in flags_of(each) for each in known)


def run_key(number: int, step: Step) -> object:
    """Equal for statements that follow each other and take the same header."""
    block = step.code.edit.block_of(step.statement)
    return id(block), block.index(step.statement) - number, step.header or number


def wrap(run: list[Step], result: Plan) -> None:
    first = run[0]
    edits = first.code.edit.nest([step.statement for step in run], first.header) if first.header else None
    if edits:
        flags = [flag for step in run for flag in step.flags]
        result.proposals[first.code].append(fixed(first.statement, MESSAGE, *edits).tied_to(*flags))
    elif not first.flags or not first.flags <= result.stuck:  # one finding for each flag is enough
        message = f"{MESSAGE}, at least some of the time; run it and what follows from it under torch.no_grad() in those cases"
        if first.header:
            message = f"{MESSAGE}; it shares its line with other code, so give it its own and apply again"
        result.proposals[first.code].append(review(first.statement, message))
        result.stuck |= first.flags


def header_for(step: Step) -> str | None:
    """The `with` line for a statement, if there is one that is right every time that it runs."""
    code, statement = step.code, step.statement
    if not isinstance(statement, SIMPLE):
        return None
    results = [
        code.of(statement.value),
        *([code.facts.before(statement)] if isinstance(statement, ast.AugAssign) else []),
    ]
    always = any(Fact(parts(each)).all(lambda value: value.has(Mark.VOLATILE)) for each in step.operands)
    if step.seen and not step.flags:
        return NO_GRAD
    if always or (
        step.seen and not any(value.has(Mark.VOLATILE_IF) for each in step.operands for value in parts(each))
    ):
        return None if any(map(surely_learns, results)) else NO_GRAD
    scope = code.scope(statement)
    conditions = [
        condition_of(code, flag, statement)
        if flag in code.source.parents and code.scope(flag) is scope
        else passed_as(code, flag, scope)
        for flag in step.flags
    ]
    if not conditions or None in conditions or len({ast.unparse(each) for each in conditions if each}) != 1:
        return None
    volatile_if = conditions[0]
    first = min(start_of(part) for part in ast.walk(volatile_if) if hasattr(part, "lineno"))  # type: ignore[arg-type]
    names = (part for part in ast.walk(volatile_if) if isinstance(part, ast.Name))  # type: ignore[arg-type]
    stores = (
        other for name in names for other in code.source.scopes.mentions(name) if isinstance(other.ctx, ast.Store)
    )
    if any(first <= start_of(store) < start_of(statement) for store in stores):
        return None  # the condition may no longer hold
    enabled = ast.unparse(ast.UnaryOp(ast.Not(), volatile_if))  # type: ignore[arg-type]
    if isinstance(volatile_if, ast.Compare) and [type(op) for op in volatile_if.ops] == [ast.Eq]:
        enabled = ast.unparse(ast.Compare(volatile_if.left, [ast.NotEq()], volatile_if.comparators))
    if isinstance(volatile_if, ast.UnaryOp) and isinstance(volatile_if.op, ast.Not):
        is_bool = isinstance(volatile_if.operand, ast.Compare) or code.of(volatile_if.operand).one.dtype == "mask"
        enabled = ast.unparse(volatile_if.operand) if is_bool else f"bool({ast.unparse(volatile_if.operand)})"
    return "with {torch}.set_grad_enabled(" + enabled.replace("{", "{{").replace("}", "}}") + "):"


def condition_of(code: Code, flag: ast.AST, use: ast.stmt) -> ast.expr | None:
    """When the Variable is volatile: its setting, or the condition of the one branch that sets it."""
    setting = setting_of(code, flag)
    if not isinstance(setting, ast.Constant):
        return setting if setting and is_pure(setting) else None
    statement = code.statement(flag)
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


def homes_of_flags(project: Project) -> dict[ast.AST, Code]:
    homes: dict[ast.AST, Code] = {}
    for code in project.files.values():
        homes |= dict.fromkeys(map(code.parent, code.source.named(ast.keyword, "volatile")), code)
        homes |= dict.fromkeys(code.source.named(ast.Attribute, "volatile"), code)
    return homes


def callers(project: Project) -> dict[ast.AST, list[CallSite]]:
    found: dict[ast.AST, list[CallSite]] = defaultdict(list)
    for code in project.files.values():
        for call in code.calls.values():
            for definition in {callee.node for callee in code.facts.callees(call.node)}:
                found[definition].append(call)
    return found


def passed_as(code: Code, flag: ast.AST, scope: ast.AST) -> ast.expr | None:
    """The `E` of the one `get_batch(..., evaluation=E)` in `scope`, where the flag is `volatile=evaluation`."""
    home = code.project.survey(homes_of_flags).get(flag)
    setting = home and setting_of(home, flag)
    if home is None or not isinstance(setting, ast.Name) or not isinstance(maker := home.scope(flag), ast.FunctionDef):
        return None
    parameters = [parameter.arg for parameter in maker.args.args]
    is_reassigned = any(isinstance(name.ctx, ast.Store) for name in home.source.scopes.mentions(setting))
    calls = [call for call in code.project.survey(callers)[maker] if call.node in code.calls]
    calls = [call for call in calls if code.scope(call.node) is scope]
    if setting.id not in parameters or is_reassigned or len(calls) != 1:
        return None
    given = calls[0].arg(parameters.index(setting.id) - calls[0].is_method, setting.id)
    return given if given and is_pure(given) and not isinstance(given, ast.Constant) else None
