"""Whether scaling the current rate, as today, can part from working it out from the epoch."""

import ast
import re

from codemods.optimisers.scheduler_kinds import builds_a_scheduler, is_scheduler, schedule_of
from codemods.searching import callers
from migrate.facts import DType, Fact, Kind, Value
from migrate.rewrite import CallSite, Code, Project
from migrate.rewrite.usage import definition

SETTINGS = ("last_epoch", "base_lrs", "param_groups")
SCHEDULE = ("base_lrs", "gamma", "step_size", "milestones", "T_max", "eta_min")


def is_rate_moved(project: Project) -> bool:
    """Whether anything but a scheduler's own steps can set a rate or an epoch."""
    for code in project.files.values():
        source = code.source
        stores = (node for node in source.all(ast.Subscript) if isinstance(node.ctx, ast.Store))
        if "param_groups" in source.text and any(code.of(node.slice).const == "lr" for node in stores):
            return True
        if any(isinstance(node.ctx, ast.Store) for name in SETTINGS for node in source.named(ast.Attribute, name)):
            return True
        if any(changes_a_schedule(code, node) for name in SCHEDULE for node in source.named(ast.Attribute, name)):
            return True
    if any("param_groups" in code.source.text and sets_lr(call) for code, call in project.calls("update")):
        return True
    return any(may_restore_an_optimiser(code, call) for code, call in project.calls("load_state_dict"))


def changes_a_schedule(code: Code, setting: ast.Attribute) -> bool:
    """After the scheduler was built."""
    is_set = any(isinstance(getattr(each, "ctx", None), ast.Store) for each in (setting, code.parent(setting)))
    return (
        is_set and getattr(code.scope(setting), "name", "") != "__init__" and code.of(setting.value).any(is_scheduler)
    )


def is_epoch_moved(project: Project) -> bool:
    """Whether anything but its steps can change which epoch a scheduler is at."""
    if any(
        isinstance(node.ctx, ast.Store)
        for source in project.files
        for node in source.named(ast.Attribute, "last_epoch")
    ):
        return True
    for code, load in project.calls("load_state_dict", "update"):
        looks_like_one = "sched" in ast.unparse(load.node.func).lower()
        if code.of(load.receiver).any(lambda owner: schedule_of(owner) or (owner.is_unknown and looks_like_one)):  # noqa: B023
            return True
    return False


def may_restore_an_optimiser(code: Code, load: CallSite) -> bool:
    """What is not known counts if it looks like one; an edit that follows from this is right either way."""
    looks_like_one = re.search(r"opt|sched", ast.unparse(load.node), re.IGNORECASE) is not None
    return code.of(load.receiver).any(lambda owner: belongs_to_optim(owner) or (owner.is_unknown and looks_like_one))


def sets_lr(update: CallSite) -> bool:
    return update.keyword("lr") is not None or any("'lr'" in ast.unparse(given) for given in update.args)


def belongs_to_optim(value: Value) -> bool:
    if value.kind is Kind.INSTANCE:
        return bool(value.ref.library_base("torch.optim"))
    return value.kind is Kind.OBJECT and str(value.const).startswith("torch.optim")


def is_restarted(code: Code, node: ast.Call) -> bool:
    """Whether its optimiser can have had another scheduler, or this one once before."""
    given = code.calls[node].arg(0, "optimizer")
    made = code.of(given).origins
    for where, other in code.project.survey(constructions):
        theirs = where.calls[other].arg(0, "optimizer")
        is_alike = where is code and given and theirs and code.text(given) == code.text(theirs)
        if other is not node and (made & where.of(theirs).origins or (is_alike and not made)):
            if where is not code or not exclude_each_other(code, node, other):
                return True
    return is_repeated(code, node, made, set())


def constructions(project: Project) -> list[tuple[Code, ast.Call]]:
    files = project.files.values()
    return [(code, node) for code in files for node in code.calls if builds_a_scheduler(code, node)]


def exclude_each_other(code: Code, a: ast.AST, b: ast.AST) -> bool:
    first, second = {a, *code.ancestors(a)}, {b, *code.ancestors(b)}
    fork = next(parent for parent in code.ancestors(a) if parent in second)
    if isinstance(fork, ast.If):
        return first.isdisjoint(fork.body) != second.isdisjoint(fork.body)
    return isinstance(fork, ast.IfExp)


def is_repeated(code: Code, node: ast.AST, optimisers: frozenset[ast.AST], seen: set[ast.AST]) -> bool:
    """Whether `node` can run again while the optimiser stays the same."""
    scope = code.scope(node)
    for parent in code.ancestors(node):
        if isinstance(parent, ast.For | ast.While | ast.FunctionDef) and not optimisers.isdisjoint(ast.walk(parent)):
            return False
        if isinstance(parent, ast.For | ast.While):
            return True
    calls = [] if scope in seen else code.project.survey(callers).get(scope, [])
    return len(calls) > 1 or any(is_repeated(home, call.node, optimisers, seen | {scope}) for home, call in calls)


def last_epoch_of(call: CallSite, built: Fact) -> ast.expr | None:
    """The argument with which a scheduler resumes."""
    position = 2 if built.all(lambda value: schedule_of(value) in ("ExponentialLR", "LambdaLR")) else 3
    given = call.arg(position, "last_epoch")
    return given if given is not None and ast.unparse(given) != "-1" else None


def is_resumed(call: CallSite, built: Fact) -> bool:
    return call.is_opaque or last_epoch_of(call, built) is not None


def scaling_gives_the_same(code: Code, call: CallSite, built: Fact) -> bool:
    """Today the rate drops only at an epoch that is a whole multiple of the step, or a milestone itself."""
    if not built.all(lambda value: value.kind is Kind.OBJECT):
        return False
    if built.all(lambda value: schedule_of(value) == "StepLR"):
        return code.of(call.arg(1, "step_size")).all(lambda value: value.dtype is DType.LONG)
    milestones = call.arg(1, "milestones")
    if milestones is None or not built.all(lambda value: schedule_of(value) == "MultiStepLR"):
        return False
    epochs = [code.of(each).const for each in getattr(definition(code, milestones), "elts", [None])]
    return all(isinstance(epoch, int) and epoch > 0 for epoch in epochs)
