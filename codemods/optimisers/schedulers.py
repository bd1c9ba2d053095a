import ast

from codemods.callees import BY_NAME, Reached, Way, on_reaching
from codemods.optimisers.scheduler_history import is_rate_moved, is_restarted, is_resumed, scaling_gives_the_same
from codemods.optimisers.scheduler_kinds import (
    BY_EPOCH,
    PACKAGE,
    PLATEAU,
    builds_a_scheduler,
    is_counting,
    is_scheduler,
    own_method,
    scales_the_rate,
    schedule_of,
    steps_of,
)
from codemods.optimisers.scheduler_loops import SET_EPOCH, EpochLoop
from codemods.stand_ins import calling, with_helper
from migrate.facts import Fact, Value
from migrate.rewrite import Answer, CallSite, Code, Edit, Rule, fixed, review, undecided
from migrate.rewrite.usage import is_pure, reads, same, variable_of

scheduler_order = Rule(
    "scheduler-order",
    "Keep a learning-rate schedule from running one epoch early",
    why="""The first `scheduler.step()` began epoch 0. Today building the scheduler does that, so every later step is
    one epoch ahead, wherever it stands in the loop. Each step also set the rate from the epoch alone, where today it
    scales the current rate. Where both come to the same, the step moves to the end of its loop, or is left out of the
    first round. Where they may not, as after resuming or restarting, a helper sets the rate from the epoch. A scheduler
    that is not stepped once in each round of one loop is set back by one epoch where it is built.""",
    before="""
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1)
        scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
        for epoch in range(4):
            scheduler.step()
            optimizer.step()
    """,
    after="""
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1)
        scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
        for epoch in range(4):
            optimizer.step()
            scheduler.step()
    """,
    cures_elsewhere=True,
)

scheduler_arguments = Rule(
    "scheduler-arguments",
    "Drop verbose from ReduceLROnPlateau, and read the rate with get_last_lr",
    why="""`verbose` is gone, so as the fifth argument it now lands on `threshold`. `get_lr()` gave the current rate,
    and today gives it with the decay applied once more.""",
    before="""
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, 'min', 0.1, 5, True)
    """,
    after="""
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, 'min', 0.1, 5)
    """,
)

AFTER_VERBOSE = ("threshold", "threshold_mode", "cooldown", "min_lr", "eps")
EARLY = "the first step() began epoch 0, and begins epoch 1 today"
CURE = "pass each step() its epoch, counted from 0"


@scheduler_order.on(ast.Call, only=lambda known: known.any(is_scheduler))
def construction(code: Code, node: ast.Call) -> Answer:
    if not builds_a_scheduler(code, node) or is_rewound(code, node):
        return None
    options, call = code.of(node), code.calls[node]
    built = options.where(is_scheduler)
    if doubt := doubt_about_subclass(built):
        return review(node, doubt)
    if built.all(lambda value: own_method(value, "step")):
        return None
    steps = steps_of(code, built)
    counting = [(where, step) for where, step in steps if is_counting(step)]
    if len(counting) < len(steps) and built.any(is_bypassed):
        return review(node, "given an epoch, step() no longer calls this class's get_lr(); derive it from LRScheduler")
    scales = built.any(lambda value: scales_the_rate(value) and not own_method(value, "get_lr"))
    starts_elsewhere = scales and (
        is_resumed(call, built) or is_restarted(code, node) or code.project.survey(is_rate_moved)
    )
    if steps and not counting and not starts_elsewhere:
        return None
    if not steps and (variable := variable_of(code, node)) and is_never_read(code, variable) and not starts_elsewhere:
        return None
    if len(steps) == 1 and counting and (loop := EpochLoop.of(*steps[0])) and (natural := loop.natural_edits()):
        return fixed(node, EARLY, *natural)
    if not options.all(schedule_of):
        return review(node, f"{EARLY}; if this is one of torch's schedulers, {CURE}")
    needs_epoch = starts_elsewhere or (
        scales and (len(counting) < len(steps) or not scaling_gives_the_same(code, call, built))
    )
    if needs_epoch and not (steps and all(can_take_its_epoch(where, step) for where, step in counting)):
        if starts_elsewhere or not built.all(lambda value: schedule_of(value) in ("StepLR", "MultiStepLR")):
            return review(node, f"{EARLY}, and scales the current rate; {CURE}")
        unsure = undecided(node, "today the rate drops only at whole epochs above 0; if these are not, " + CURE)
        return [fixed(node, EARLY, rewind(code, node)), unsure]
    is_plain = not starts_elsewhere and options.all(lambda value: schedule_of(value) not in (PLATEAU, BY_NAME))
    edits = [rewind(code, node) if is_plain else wrapped(code, node, "with_old_start")]
    for where, step in counting if needs_epoch else ():
        edits.append(calling(where, step.node, SET_EPOCH, "({it}, {it}.last_epoch + 1)", it=step.receiver or ""))
    return fixed(node, EARLY, *edits)


def is_rewound(code: Code, node: ast.Call) -> bool:
    """By hand, or by an earlier release that kept no record. A second shift must not even be offered."""
    parent = code.parent(node)
    if not isinstance(parent, ast.Assign):
        return getattr(getattr(parent, "func", None), "id", "") == "before_first_epoch"
    block = code.edit.block_of(parent)
    match block[block.index(parent) + 1 :]:
        case [ast.AugAssign(ast.Attribute(owner, "last_epoch"), ast.Sub(), ast.Constant(1)), *_]:
            return same(owner, parent.targets[0])
    return False


def doubt_about_subclass(built: Fact) -> str | None:
    for value in built:
        step, rates = own_method(value, "step"), own_method(value, "get_lr")
        if "last_epoch + 1" in step or "last_epoch += 1" in step or "super(" in step:
            return f"{EARLY}; check which epoch this class's own step() counts from"
        if scales_the_rate(value) and ".get_lr(" in rates:
            return f"{EARLY}, and the inherited get_lr() scales the current rate; work the rate out from base_lrs"
    return None


def is_bypassed(value: Value) -> bool:
    return scales_the_rate(value) and bool(own_method(value, "get_lr"))


def can_take_its_epoch(code: Code, step: CallSite) -> bool:
    """A plateau scheduler never comes to a `step()` that is given nothing."""

    def takes_it(value: Value) -> bool:
        return bool(schedule_of(value)) and not is_bypassed(value) and not own_method(value, "step")

    return step.receiver is not None and is_pure(step.receiver) and code.of(step.receiver).all(takes_it)


def rewind(code: Code, node: ast.Call) -> Edit:
    statement = code.parent(node)
    if isinstance(statement, ast.Assign) and is_pure(target := statement.targets[0]):
        line = ast.unparse(target).replace("{", "{{").replace("}", "}}") + ".last_epoch -= 1"
        return code.edit.insert_after(statement, line, comment="the first step() begins epoch 0")
    return wrapped(code, node, "before_first_epoch")


def wrapped(code: Code, node: ast.Call, helper: str) -> Edit:
    return with_helper(code.edit.wrap(node, f"{helper}({{it}})"), f"schedulers.{helper}")


def is_never_read(code: Code, variable: ast.Name) -> bool:
    """A variable at the top of a module can be read by another."""
    is_local = not isinstance(code.scope(variable), ast.Module)
    return is_local and not reads(code, variable) and not code.source.named(ast.Name, "locals")


@on_reaching(scheduler_order, *BY_EPOCH, BY_NAME, either_way=True)
def prepared(code: Code, call: Reached) -> Answer:
    return review(call.node, f"{EARLY}; {CURE}") if call.way is Way.PREPARED and call.is_from(PACKAGE) else None


@on_reaching(scheduler_arguments, PLATEAU)
def plateau(code: Code, call: Reached) -> Answer:
    verbose = call.keyword("verbose") or call.arg(4)
    if verbose is None or not call.is_from(PACKAGE):
        return None
    if isinstance(verbose, ast.expr) and not code.of(verbose).all(lambda value: value.dtype != "float"):
        return None
    edits = code.edit.name_arguments(call.args[5:], AFTER_VERBOSE)
    return fixed(
        call.node, "ReduceLROnPlateau no longer has verbose", code.edit.remove_argument(call.node, verbose), *edits
    )


@scheduler_arguments.on_call("get_lr")
def current_rate(code: Code, call: CallSite) -> Answer:
    known = code.of(call.receiver)
    if (
        not call.is_method
        or call.is_ours
        or code.call(call.receiver, "super")
        or getattr(call.receiver, "id", "") == "self"
    ):
        return None
    edit, message = (
        code.edit.rename(call.node.func, "get_last_lr"),
        "get_lr() gave the current rate, and decays it once more today",
    )
    if known.all(is_scheduler):
        return fixed(call.node, message, edit)
    return (
        review(call.node, f"{message}, if this is one of torch's schedulers", edit)
        if known.any(lambda v: v.is_unknown)
        else None
    )


@scheduler_order.on_call("step")
def step_of_unknown(code: Code, call: CallSite) -> Answer:
    if not code.relied(call.node, scheduler_order.name) or code.of(call.receiver).any(is_scheduler):
        return None
    return review(call.node, f"{EARLY}; {CURE}")
