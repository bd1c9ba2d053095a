"""Calls that reach a library's function or class without naming it. Shared by several codemods."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from migrate.facts import Fact, Kind, Value
from migrate.rewrite import Answer, CallSite, Code, Project, Proposal, Rule

SUPER = "builtins.super"
BY_NAME = "*"  # the last name of what `getattr` takes out of a package


class Way(Enum):
    CALLED = auto()  # it gives what the library gives
    INITIALISED = auto()  # `super().__init__(...)`
    PREPARED = auto()  # `functools.partial(f, ...)`


@dataclass(slots=True, eq=False)
class Reached(CallSite):
    """A call, as if it named one of the things that it can reach."""

    way: Way = Way.CALLED
    others: frozenset[str] = frozenset()  # the last names of all else that it can reach, with "" for what has none


def on_reaching(rule: Rule, *names: str, either_way: bool = False) -> Callable[[Callable[..., Answer]], None]:
    """Like `rule.on_call`, also through a table, a subclass or `partial`. The handler must not rename the callee.

    Where something else can be called too, its edits are only offered, unless they are right `either_way`.
    """

    def register(handler: Callable[..., Answer]) -> None:
        def named(code: Code, call: CallSite) -> Answer:
            if call.node in code.project.survey(_indirect_calls)[code]:
                return None
            return handler(
                code, Reached(call.node, call.name, call.library, call.receiver, call.args, call.layers, call.is_ours)
            )

        def unnamed(code: Code, _: ast.Module) -> Answer:
            proposals = []
            for options in code.project.survey(_indirect_calls)[code].values():
                for call in [option for option in options if option.name in names][:1]:
                    answer = handler(code, call) or []
                    is_sure = either_way or call.others <= {*names}
                    for each in [answer] if isinstance(answer, Proposal) else answer:
                        proposals.append(each if is_sure else each.held_back("something else can be called here too"))
            return proposals

        rule.on_call(*names)(named)
        rule.on(ast.Module)(unnamed)

    return register


def inherited(value: Value, method: str) -> str | None:
    """The class of torch's whose `method` one of the project's classes, or an instance, runs."""
    if value.kind not in (Kind.CLASS, Kind.INSTANCE) or value.ref.member(method):
        return None
    base: str | None = value.ref.library_base("torch.")
    return base


def _indirect_calls(project: Project) -> dict[Code, dict[ast.Call, list[Reached]]]:
    return {
        code: {node: found for node, call in code.calls.items() if (found := _reached_by(code, call))}
        for code in project.files.values()
    }


def _reached_by(code: Code, call: CallSite) -> list[Reached]:
    """Empty where the call says by itself what it reaches."""
    node, callee, way, args = call.node, code.of(call.node.func), Way.CALLED, call.node.args
    if call.library == "functools.partial" and args:
        callee, way, args = code.of(args[0]), Way.PREPARED, args[1:]
    elif isinstance(node.func, ast.Attribute) and node.func.attr == "__init__":
        callee, way = code.of(node.func.value), Way.INITIALISED
        args = args if callee.any(lambda value: value.const == SUPER) else args[1:]
    elif len(callee) == 1 and callee[0].kind not in (Kind.CLASS, Kind.INSTANCE):
        return []
    options = {_target(value): value for value in callee if value.kind is not Kind.NONE}
    found = []
    for dotted, value in options.items():
        if dotted.startswith("torch."):
            is_layer = _is_instance(value) and way is not Way.INITIALISED
            layers = callee.where(_is_instance) if is_layer else Fact()
            others = frozenset(other.rpartition(".")[2] for other in options if other != dotted)
            name, library = dotted.rpartition(".")[2], None if is_layer else dotted
            found.append(Reached(node, name, library, None, args, layers, False, way, others))
    return found


def _is_instance(value: Value) -> bool:
    return value.kind in (Kind.OBJECT, Kind.INSTANCE)


def _target(callee: Value) -> str:
    if callee.kind is Kind.OBJECT and callee.const == SUPER:
        has_own = any(base.member("__init__") for base in callee.ref.bases)
        return "" if has_own else callee.ref.library_base("torch.") or ""
    if callee.kind is Kind.CLASS:
        return inherited(callee, "__init__") or ""
    if callee.kind is Kind.INSTANCE:
        return (not callee.ref.member("__call__") and inherited(callee, "forward")) or ""
    return str(callee.const) if callee.kind in (Kind.NAME, Kind.OBJECT) else ""
