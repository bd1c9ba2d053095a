"""Whether a value can be on a GPU although the flag that sends it there is off. `to` would then bring it back."""

import ast

from codemods.devices.choice import choices, is_chosen
from migrate.facts import Mark
from migrate.rewrite import Code, Project


def may_be_on_gpu_anyway(code: Code, value: ast.expr, branch: ast.If | ast.IfExp) -> bool:
    if any(".cpu()" in ast.unparse(each) for each in getattr(branch, "orelse", []) if isinstance(branch, ast.If)):
        return False  # the old code brought it back too
    if code.project.survey(_has_unchosen_default):
        return True
    if code.of(value).any(lambda each: each.has(Mark.GPU)) and not code.project.survey(_has_one_choice):
        return not _follows_the_same_flag(code, value, branch)
    return _is_loaded(code, value, branch)


def _has_unchosen_default(project: Project) -> bool:
    calls = project.calls("set_default_tensor_type")
    return any("cuda" in ast.unparse(call.node) and not is_chosen(code, call.node) for code, call in calls)


def _has_one_choice(project: Project) -> bool:
    """Whether everything that it sends to a GPU goes there under a flag, and none just because there is one."""
    tests = [list(choices(code, call.node)) for code, call in project.calls("cuda")]
    is_by_itself = [
        bool(some) and all("is_available" in ast.unparse(test) and not isinstance(test, ast.BoolOp) for test in some)
        for some in tests
    ]
    are_chosen = all(
        is_chosen(code, call.node)
        for code, call in project.calls("cuda")
        if not code.call(call.node, "cuda") or getattr(code.scope(call.node), "name", "") != "cuda"
    )
    return are_chosen and (all(is_by_itself) or not any(is_by_itself))


def _follows_the_same_flag(code: Code, value: ast.expr, branch: ast.If | ast.IfExp) -> bool:
    """Whether all the moves of its file do."""
    moves = (call for call in code.calls.values() if call.name == "cuda")
    flag = ast.unparse(branch.test)
    is_local = isinstance(value, ast.Name) and not code.source.named(ast.arg, value.id)
    return is_local and all(flag in map(ast.unparse, choices(code, move.node)) for move in moves)


def _is_loaded(code: Code, value: ast.expr, branch: ast.If | ast.IfExp) -> bool:
    """A checkpoint comes back onto the device from which it was saved."""
    if not isinstance(value, ast.Name):
        return False
    stores = (code.statement(each) for each in code.source.scopes.mentions(value) if isinstance(each.ctx, ast.Store))
    is_in_a_loop = any(isinstance(each, ast.For | ast.While) for each in code.ancestors(branch))
    stores = (
        each
        for each in stores
        if is_in_a_loop or code.scope(each) is not code.scope(branch) or each.lineno < branch.lineno
    )
    calls = (code.call(part, "load") for each in stores for part in ast.walk(getattr(each, "value", None) or value))
    return any(call and call.is_from("torch") and not call.arg(0, "map_location") for call in calls)
