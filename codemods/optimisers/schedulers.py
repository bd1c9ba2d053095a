import ast

from migrate.facts import Kind, Value
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, fixed, review
from migrate.rewrite.usage import is_pure, same

scheduler_order = Rule(
    "scheduler-order",
    "Keep a learning-rate schedule from running one epoch early",
    why="""The first `scheduler.step()` began epoch 0. Today building the scheduler does that, so every later step is
    one epoch ahead, wherever it stands in the loop. Each step also set the rate from the epoch alone, where today it
    scales the current rate; where that matters, the step is given its epoch.""",
    before="""
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1)
        scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
        scheduler.step()
    """,
    after="""
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1)
        scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
        scheduler.last_epoch -= 1  # the first step() begins epoch 0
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

PACKAGE = "torch.optim.lr_scheduler"
BY_EPOCH = ("LambdaLR", "StepLR", "MultiStepLR", "ExponentialLR", "CosineAnnealingLR")
AFTER_VERBOSE = ("threshold", "threshold_mode", "cooldown", "min_lr", "eps")
HELPER = '''
def before_first_epoch(scheduler):
    """Let the first step() begin epoch 0, as it did in PyTorch 0.4."""
    scheduler.last_epoch -= 1
    return scheduler
'''
EARLY = "the first step() began epoch 0, and begins epoch 1 today"


def is_scheduler(value: Value) -> bool:
    if value.kind is Kind.INSTANCE:
        return value.ref.library_base(PACKAGE) not in (None, f"{PACKAGE}.ReduceLROnPlateau")
    return value.kind is Kind.OBJECT and value.const.rpartition(".")[2] in BY_EPOCH


def sets_rate_by_hand(project: Project) -> bool:
    stores = (node for source in project.files for node in source.all(ast.Subscript) if isinstance(node.ctx, ast.Store))
    return any(getattr(node.slice, "value", None) == "lr" for node in stores)


def steps_of(code: Code, built: Value) -> list[tuple[Code, CallSite]]:
    def is_it(value: Value) -> bool:
        return value.ref is built.ref if built.kind is Kind.INSTANCE else bool(value.origins & built.origins)

    return [(where, call) for where, call in code.project.calls("step") if where.of(call.receiver).any(is_it)]


@scheduler_order.on(ast.Call, only=lambda known: is_scheduler(known.one))
def construction(code: Code, node: ast.Call) -> Answer:
    built, call = code.of(node).one, code.calls[node]
    if not (call.is_from(PACKAGE) or code.of(node.func).one.kind is Kind.CLASS):
        return None
    steps = steps_of(code, built)
    counting = [(where, step) for where, step in steps if not step.arg(0, "epoch")]
    if (steps and not counting) or is_rewound(code, node) or (built.kind is Kind.INSTANCE and built.ref.member("step")):
        return None
    statement = code.parent(node)
    if isinstance(statement, ast.Assign) and is_pure(target := statement.targets[0]):
        rewind = ast.unparse(target).replace("{", "{{").replace("}", "}}") + ".last_epoch -= 1"
        edits = [code.edit.insert_after(statement, rewind, comment="the first step() begins epoch 0")]
    else:
        edits = [code.edit.wrap(node, "before_first_epoch({it})", HELPER)]
    # Today these scale the current rate, which goes wrong at epoch 0 or when something else sets the rate.
    resumes = call.keyword("last_epoch") is not None
    chains_wrongly = (
        call.name in ("ExponentialLR", "CosineAnnealingLR") or resumes or code.project.survey(sets_rate_by_hand)
    )
    if call.name in BY_EPOCH[1:] and chains_wrongly:
        if not counting or not all(
            step.receiver and is_pure(step.receiver) and is_only_by_epoch(where, step) for where, step in counting
        ):
            return review(node, f"{EARLY}, and scales the current rate; pass each step() its epoch, counted from 0")
        for where, step in counting:
            edits.append(where.edit.add_argument(step.node, "{it}.last_epoch + 1", it=step.receiver or ""))
    return fixed(node, EARLY, *edits)


def is_only_by_epoch(code: Code, step: CallSite) -> bool:
    return code.of(step.receiver).all(is_scheduler)


def is_rewound(code: Code, node: ast.Call) -> bool:
    parent = code.parent(node)
    if not isinstance(parent, ast.Assign):
        return getattr(getattr(parent, "func", None), "id", "") == "before_first_epoch"
    block = code.edit.block_of(parent)
    match block[block.index(parent) + 1 :]:
        case [ast.AugAssign(ast.Attribute(owner, "last_epoch")), *_]:
            return same(owner, parent.targets[0])
    return False


@scheduler_arguments.on_call("ReduceLROnPlateau")
def plateau(code: Code, call: CallSite) -> Answer:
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
    return review(call.node, f"{EARLY}; pass each step() its epoch, counted from 0")


@scheduler_order.on_call("getattr")
def chosen_by_name(code: Code, call: CallSite) -> Answer:
    """`getattr(lr_scheduler, options.schedule)`: which schedule it is decides the cure."""
    package, name = code.of(call.arg(0)).one, code.of(call.arg(1)).one
    if package.const != PACKAGE or name.const in (*BY_EPOCH, "ReduceLROnPlateau"):
        return None
    unplaced = [
        (where, step) for where, step in code.project.calls("step") if not step.args and not step.arg(0, "epoch")
    ]
    if not any(where.of(step.receiver).any(lambda value: value.is_unknown) for where, step in unplaced):
        return None
    return review(call.node, f"{EARLY}; pass each step() of this scheduler its epoch, counted from 0")
