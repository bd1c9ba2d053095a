"""Where a project records graphs, and where it runs backward through them."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field

from codemods.autograd.history import is_new
from codemods.ordering import start_of
from codemods.searching import call_sites, handed_to_calls, is_named_in
from migrate.facts import Mark, Value
from migrate.rewrite import CallSite, Code, Project
from migrate.rewrite.usage import feeds_backward

LOOKS_LIKE_SET_UP = re.compile(r"init|reset|load|^step$", re.IGNORECASE)
ADDING = ("append", "extend", "insert", "add_")


@dataclass
class Passes:
    """Where one function makes each kind, at any depth."""

    forward: list[ast.expr] = field(default_factory=list)
    backward: list[ast.Call] = field(default_factory=list)


def under_no_grad(code: Code, node: ast.AST) -> bool:
    around = list(code.ancestors(node))
    blocks = [item.context_expr for block in around if isinstance(block, ast.With) for item in block.items]
    decorators = [each for function in around for each in getattr(function, "decorator_list", ())]
    return any(code.call(each, "no_grad", "set_grad_enabled") for each in (*blocks, *decorators))


def surely_records_nothing(code: Code, node: ast.AST) -> bool:
    """Whether the nearest choice of a mode in its own function is `no_grad`. A function can be called from anywhere."""
    for parent in code.ancestors(node):
        blocks = [item.context_expr for item in parent.items] if isinstance(parent, ast.With) else []
        for each in reversed([*blocks, *getattr(parent, "decorator_list", ())]):
            if mode := code.call(each, "no_grad", "enable_grad", "set_grad_enabled"):
                return mode.name == "no_grad"
        if parent is code.scope(node):
            break
    return False


def training_functions(project: Project) -> set[ast.AST]:
    """Those that start a backward pass themselves."""
    return {code.scope(call.node) for code, call in project.calls("backward", "grad")}


def runs_backward(code: Code, call: CallSite) -> bool:
    trains = code.project.survey(training_functions)
    is_a_mode = call.name == "train" and all(isinstance(each, ast.Constant) for each in call.node.args)
    is_by_name = not call.is_ours and not is_a_mode and call.name in code.project.survey(_training_names)
    if call.name in ("backward", "grad") or is_by_name:
        return True
    return call.is_ours and not trains.isdisjoint(code.project.functions_reached(call.node))


def _training_names(project: Project) -> set[str]:
    return {each.name for each in project.survey(training_functions) if isinstance(each, ast.FunctionDef)}


def runs_forward(code: Code, call: CallSite) -> bool:
    if call.is_ours:
        return not code.project.survey(_recording_functions).isdisjoint(code.project.functions_reached(call.node))
    given = (code.of(each) for each in call.node.args)
    takes_tensors = any(known.any(lambda value: value.is_tensor or value.has(Mark.PLAIN)) for known in given)
    return bool(call.layers) or (takes_tensors and not call.library and not code.of(call.receiver).has_tensor)


def may_keep_a_graph(code: Code, call: CallSite) -> bool:
    """A method of an unknown object can be the project's method of that name."""
    is_unknown = call.is_method and code.of(call.receiver).any(lambda value: value.is_unknown)
    return is_unknown and call.name in code.project.survey(_keeping_names)


def _recording_functions(project: Project) -> set[ast.AST]:
    """Each `forward`, and those that call a layer or keep what they compute from weights."""
    found: set[ast.AST] = set()
    for source, code in project.files.items():
        found.update(function for function in source.all(ast.FunctionDef) if function.name == "forward")
        found.update(code.scope(node) for node, call in code.calls.items() if call.layers)
    return {each for each in found | project.survey(_keeping_functions) if getattr(each, "name", "") != "__init__"}


def _keeping_functions(project: Project) -> set[ast.AST]:
    """Those that leave a graph behind in an attribute, a container or a variable that is not their own."""
    found: set[ast.AST] = set()
    for source, code in project.files.items():
        for each in source.all(ast.Assign):
            if _outlasts_the_call(code, each.targets[0]) and _may_record(code, each, has_backward=False):
                found.add(code.scope(each))
        added = [each.value for each in source.all(ast.AugAssign) if _outlasts_the_call(code, each.target)]
        added += (each for call in code.calls.values() if call.name in ADDING for each in call.node.args)
        found.update(code.scope(each) for each in added if code.of(each).any(learns))
    return found


def _keeping_names(project: Project) -> set[str]:
    return {each.name for each in project.survey(_keeping_functions) if isinstance(each, ast.FunctionDef)} - {
        "__init__"
    }


def _outlasts_the_call(code: Code, target: ast.expr) -> bool:
    return not isinstance(target, ast.Name | ast.Tuple) or (
        isinstance(target, ast.Name) and code.source.scopes.owner(target.id, target) is not code.scope(target)
    )


def learns(value: Value) -> bool:
    return value.has(Mark.GRAD) and not value.has(Mark.VOLATILE | Mark.VOLATILE_IF)


def passes_in(code: Code, scope: ast.AST) -> Passes:
    known = code.project.survey(_passes)
    if code not in known:
        found: dict[ast.AST, Passes] = defaultdict(Passes)
        known[code] = found
        for node, call in code.calls.items():
            if runs_backward(code, call):
                found[code.scope(node)].backward.append(node)
            elif runs_forward(code, call):
                found[code.scope(node)].forward.append(node)
        assignments: list[ast.Assign | ast.AugAssign] = [*code.source.all(ast.Assign), *code.source.all(ast.AugAssign)]
        for assignment in assignments:
            passes = found[code.scope(assignment)]
            if _may_record(code, assignment, bool(passes.backward)):
                passes.forward.append(assignment.value)
    return known[code][scope]


def _may_record(code: Code, assignment: ast.Assign | ast.AugAssign, has_backward: bool) -> bool:
    """By plain operations, with no module."""
    value, known = assignment.value, code.of(assignment.value)
    is_computed = isinstance(value, ast.BinOp | ast.UnaryOp | ast.Call | ast.Subscript)
    if not is_computed or code.call(value, "Variable", "Parameter", "requires_grad_") or is_new(code, value):
        return False
    if known.any(lambda each: each.has(Mark.GRAD)):
        return True
    may_be_a_tensor = known.any(lambda each: (each.is_tensor or each.is_unknown) and not each.has(Mark.PLAIN))
    return has_backward and may_be_a_tensor and feeds_backward(code, assignment)


def _passes(_: Project) -> dict[Code, dict[ast.AST, Passes]]:
    return {}


def may_come_between_passes(
    code: Code, node: ast.AST, is_waiting: bool = False, is_used: bool = False, seen: frozenset[ast.AST] = frozenset()
) -> bool:
    """Whether a graph from before `node` can be run backward after it. The flags tell what its callee has shown."""
    scope = code.scope(node)
    name = getattr(scope, "name", "")
    if scope in seen or (
        isinstance(scope, ast.FunctionDef) and name == "__init__" and not _writes_to_an_argument(code, node, scope)
    ):
        return False
    if name in ("forward", "backward", "__call__") or isinstance(scope, ast.Lambda) or len(seen) > 6:
        return True
    passes, here = passes_in(code, scope), start_of(node)
    recorded = [each for each in passes.forward if start_of(each) < here]
    is_used_here = any(start_of(each) > here for each in passes.backward)
    around = set(code.ancestors(node))
    ended = [start_of(each) for each in passes.backward if start_of(each) < here and _always_runs(code, each, around)]
    keeps_graphs: bool = code.project.survey(_keeps_graphs)
    if passes.backward and keeps_graphs:
        return True
    if is_used_here and recorded:
        return True
    for loop in (each for each in around if isinstance(each, ast.For | ast.While)):
        inside = [each for each in passes.backward if loop in code.ancestors(each)]
        if passes.forward and not all(_always_runs(code, each, around) for each in inside):
            return True  # a graph can last into the next round
    is_waiting |= any(start_of(each) > max(ended, default=(0, 0)) for each in recorded)
    is_used |= is_used_here
    if is_waiting and is_used:
        return True
    if not isinstance(scope, ast.FunctionDef):
        return False
    sites = [(home, call.node) for home, call in call_sites(code.project, scope)]
    for home, mention in handed_to_calls(code.project, scope.name):
        if not (given_to := home.call(home.parent(mention), "apply")):
            return True  # a hook, perhaps
        sites.append((home, given_to.node))
    if not sites:
        return is_waiting or not LOOKS_LIKE_SET_UP.search(name)
    return any(may_come_between_passes(home, site, is_waiting, is_used, seen | {scope}) for home, site in sites)


def _writes_to_an_argument(code: Code, node: ast.AST, initialiser: ast.FunctionDef) -> bool:
    """And not to a weight of its own, which no graph can hold yet."""
    given = {each.arg for each in initialiser.args.args[1:]}
    target = (
        node.target
        if isinstance(node, ast.AugAssign)
        else node.targets[0]
        if isinstance(node, ast.Assign)
        else getattr(node, "value", node)
    )
    while isinstance(target, ast.Attribute | ast.Subscript | ast.Call):
        target = target.func if isinstance(target, ast.Call) else target.value
    return getattr(target, "id", "") in given


def _always_runs(code: Code, call: ast.Call, around: set[ast.AST]) -> bool:
    """Whether no `if` can skip it, unless that also skips what these nodes are around."""
    return not any(isinstance(each, ast.If) and each not in around for each in code.ancestors(call))


def _keeps_graphs(project: Project) -> bool:
    return is_named_in(project, "retain_graph", "retain_variables", "create_graph")
