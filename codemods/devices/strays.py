"""Values whose move must stay under its flag, because `to` would do something while the flag is off."""

import ast

from codemods.devices.choice import choices, is_chosen
from migrate.facts import Mark
from migrate.rewrite import Code, Project


def may_be_on_gpu_anyway(code: Code, value: ast.expr, branch: ast.If | ast.IfExp) -> bool:
    """`to` would then bring it back."""
    if any(
        ".cpu()" in ast.unparse(each) for each in (branch.orelse if isinstance(branch, ast.If) else [branch.orelse])
    ):
        return False  # the old code brought it back too
    if code.project.survey(_has_unchosen_default):
        return True
    if code.of(value).any(lambda each: each.has(Mark.GPU)):
        is_turned_off = code.of(branch.test).any(lambda flag: flag.const is False) and _is_given(code, value)
        if is_turned_off or not (code.project.survey(_has_one_choice) or _follows_the_same_flag(code, value, branch)):
            return True
    return _is_loaded(code, value, branch)


def may_exist_only_on_gpu(code: Code, value: ast.expr) -> bool:
    """As the `module` of a DataParallel does, or what is assigned only under such a flag."""
    if isinstance(value, ast.Subscript):
        return may_exist_only_on_gpu(code, value.value)
    stores: list[tuple[Code, ast.Name | ast.Attribute]] = []
    if isinstance(value, ast.Attribute):
        if value.attr == "module" or may_exist_only_on_gpu(code, value.value):
            return True
        files = code.project.files.items()
        stores = [(home, each) for source, home in files for each in source.named(ast.Attribute, value.attr)]
    elif isinstance(value, ast.Name) and not _is_given(code, value):
        stores = [(code, each) for each in code.source.scopes.mentions(value)]
    made = [(home, each) for home, each in stores if isinstance(each.ctx, ast.Store) and not _is_a_move(home, each)]
    return bool(made) and all(is_chosen(home, each) for home, each in made)


def _is_a_move(code: Code, store: ast.expr) -> bool:
    return f"{ast.unparse(store)}.cuda(" in ast.unparse(getattr(code.statement(store), "value", None) or store)


def _is_given(code: Code, value: ast.expr) -> bool:
    return isinstance(value, ast.Name) and any(
        code.scope(each) is code.scope(value) for each in code.source.named(ast.arg, value.id)
    )


def _has_unchosen_default(project: Project) -> bool:
    """Whether it can make a CUDA type the default under no flag."""
    calls = (pair for pair in project.calls("set_default_tensor_type") if "cuda" in ast.unparse(pair[1].node))
    return any(not is_chosen(code, call.node) or _is_automatic(code, call.node) for code, call in calls)


def _has_one_choice(project: Project) -> bool:
    """Whether all that goes to a GPU does so under a flag, or else all just because there is one."""
    moves = [pair for pair in project.calls("cuda") if getattr(pair[0].scope(pair[1].node), "name", "") != "cuda"]
    are_chosen = all(is_chosen(code, call.node) for code, call in moves)
    return are_chosen and len({_is_automatic(code, call.node) for code, call in moves}) <= 1


def _is_automatic(code: Code, node: ast.AST) -> bool:
    tests = list(choices(code, node))
    return bool(tests) and all(code.call(test, "is_available") for test in tests)


def _follows_the_same_flag(code: Code, value: ast.expr, branch: ast.If | ast.IfExp) -> bool:
    """Whether all the moves of its file do."""
    moves = (call for call in code.calls.values() if call.name == "cuda")
    flag = ast.unparse(branch.test)
    is_local = isinstance(value, ast.Name) and not _is_given(code, value)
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
