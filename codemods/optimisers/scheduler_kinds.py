"""Which scheduler a value is, and where it is stepped."""

import ast

from codemods.callees import BY_NAME
from migrate.facts import Fact, Kind, Value
from migrate.rewrite import CallSite, Code

PACKAGE = "torch.optim.lr_scheduler"
BY_EPOCH = ("LambdaLR", "StepLR", "MultiStepLR", "ExponentialLR", "CosineAnnealingLR")
PLATEAU = "ReduceLROnPlateau"


def schedule_of(value: Value) -> str | None:
    """The last name of the class of torch's schedulers that it is an instance of."""
    dotted = value.ref.library_base(PACKAGE) if value.kind is Kind.INSTANCE else value.const
    if value.kind not in (Kind.INSTANCE, Kind.OBJECT) or not str(dotted).startswith(PACKAGE):
        return None
    return str(dotted).rpartition(".")[2]


def is_scheduler(value: Value) -> bool:
    name = schedule_of(value)
    return name not in (None, PLATEAU) if value.kind is Kind.INSTANCE else name in (*BY_EPOCH, BY_NAME)


def scales_the_rate(value: Value) -> bool:
    """Whether today's `step()` builds on the current rate."""
    return schedule_of(value) in (*BY_EPOCH[1:], BY_NAME)


def own_method(value: Value, name: str) -> str:
    """Its text, if the instance's class defines it."""
    methods = value.ref.member(name) if value.kind is Kind.INSTANCE else None
    return "".join(ast.unparse(method.ref.node) for method in methods or () if method.kind is Kind.FUNCTION)


def builds_a_scheduler(code: Code, node: ast.Call) -> bool:
    def is_a_class(callee: Value) -> bool:
        return callee.kind is Kind.CLASS or (callee.kind is Kind.NAME and callee.const.startswith(PACKAGE))

    return code.of(node).any(is_scheduler) and code.of(node.func).any(is_a_class)


def steps_of(code: Code, built: Fact) -> list[tuple[Code, CallSite]]:
    classes = {value.ref for value in built if value.kind is Kind.INSTANCE}

    def is_it(value: Value) -> bool:
        return is_scheduler(value) and bool(value.ref in classes or value.origins & built.origins)

    return [(where, call) for where, call in code.project.calls("step") if where.of(call.receiver).any(is_it)]


def is_counting(step: CallSite) -> bool:
    return not step.args and not step.node.keywords
