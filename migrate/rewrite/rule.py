"""What a codemod is, and what it gives back."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from textwrap import dedent
from typing import TYPE_CHECKING, Any, TypeVar

from migrate.release import Release
from migrate.rewrite.edits import Edit

if TYPE_CHECKING:
    from migrate.rewrite.callsite import CallSite
    from migrate.rewrite.code import Code


class Status(StrEnum):
    FIXED = "fixed"
    REVIEW = "review"
    NOTE = "note"


@dataclass(frozen=True)
class Proposal:
    """What a rule says about one place. The edits of a `review` are only offered."""

    status: Status
    node: ast.AST
    message: str
    edits: tuple[Edit, ...] = ()


def fixed(node: ast.AST, message: str, *edits: Edit) -> Proposal:
    """The edits keep the old result for every input. They are made together or not at all."""
    return Proposal(Status.FIXED, node, message, edits)


def review(node: ast.AST, message: str, *likely_edits: Edit) -> Proposal:
    """There is evidence of a change, and no edit is provably right."""
    return Proposal(Status.REVIEW, node, message, likely_edits)


def note(node: ast.AST, message: str) -> Proposal:
    """Worth knowing. Each message is shown once in a project."""
    return Proposal(Status.NOTE, node, message)


def fixed_if(proven: object, node: ast.AST, message: str, *edits: Edit) -> Proposal:
    if proven:
        return fixed(node, message, *edits)
    return review(node, f"{message}, if this is what it seems; the source does not prove it", *edits)


Answer = Proposal | list[Proposal] | None
Handler = TypeVar("Handler", bound=Callable[..., Answer])

ONLY_0_3 = (Release.V0_3_1,)
ONLY_0_4 = (Release.V0_4_0, Release.V0_4_1)
OLD = (*ONLY_0_3, *ONLY_0_4)
ALWAYS = (*OLD, None)  # even with no sign of an old release: the old form has no meaning today


@dataclass(eq=False)
class Rule:
    """One named difference. `before` and `after` are shown by `explain`, and are tested."""

    name: str
    summary: str
    why: str
    before: str
    after: str = ""  # empty for a rule that only reports
    releases: tuple[Release | None, ...] = OLD
    opt_in: bool = False
    needs_run: bool = False  # the example shows only with a trace
    # A difference that a run relied on is reported unless its statement has a finding. Two exceptions:
    cures_elsewhere: bool = False  # an edit in one place, such as a constructor, answers for other places
    judges_the_run: bool = False  # the rule itself tells the harmless from the harmful
    language: str = "python"  # of the examples
    node_handlers: list[tuple[type[ast.AST], Callable[[Code, Any], Answer]]] = field(default_factory=list)
    call_handlers: list[tuple[str, Callable[[Code, CallSite], Answer]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.why = " ".join(self.why.split())
        self.before, self.after = dedent(self.before).strip(), dedent(self.after).strip()

    def on(self, *node_types: type[ast.AST]) -> Callable[[Handler], Handler]:
        """Look at every node of these types."""

        def register(handler: Handler) -> Handler:
            self.node_handlers += [(node_type, handler) for node_type in node_types]
            return handler

        return register

    def on_call(self, *names: str) -> Callable[[Handler], Handler]:
        """Look at every call of a method, a library function or a layer that has one of these last names."""

        def register(handler: Handler) -> Handler:
            self.call_handlers += [(name, handler) for name in names]
            return handler

        return register
