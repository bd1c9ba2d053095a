"""What a codemod is, and what it gives back."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from textwrap import dedent
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from migrate.release import Release
from migrate.rewrite.edits import Edit

if TYPE_CHECKING:
    from migrate.facts import Fact
    from migrate.rewrite.code import Code
    from migrate.sources.source import Source


class Status(StrEnum):
    FIXED = "fixed"
    REVIEW = "review"
    NOTE = "note"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Proposal:
    """What a rule says about one place. The edits of a `review` are only offered."""

    status: Status
    node: ast.AST
    message: str
    edits: tuple[Edit, ...] = ()
    ties: tuple[object, ...] = ()
    is_held_back: bool = False  # it would have been a fix
    is_for_a_person: bool = False  # the edits can be shown, but not made
    is_right_either_way: bool = False
    is_optional: bool = False
    rests_on: tuple[Edit, ...] = ()  # of a rule that tidies: needed edits without which it is not made

    def tied_to(self, *ties: object) -> Proposal:
        """Proposals with a tie in common work only together, so a person is asked about them at once."""
        return replace(self, ties=ties)

    def either_way(self) -> Proposal:
        """The edits are right even if the facts that called for them are not, so an assumption is enough."""
        return replace(self, is_right_either_way=True)

    def optional(self, is_so: bool = True) -> Proposal:
        """The old form still runs with the old numbers, so `--minimal` leaves it."""
        return replace(self, is_optional=is_so)

    def held_back(self, because: str) -> Proposal:
        if self.status is not Status.FIXED:
            return self
        message = f"{self.message}; not rewritten, because {because}"
        return replace(self, status=Status.REVIEW, message=message, is_held_back=True)

    def for_a_person(self, because: str) -> Proposal:
        return replace(self.held_back(because), is_for_a_person=True)


@dataclass(eq=False)
class Proposed:
    """A proposal, as the engine carries it."""

    source: Source
    rule: Rule
    proposal: Proposal
    from_run: bool = False  # the source alone would not have shown it
    can_wait: bool = False  # it is made only if it is still called for after the other edits


def fixed(node: ast.AST, message: str, *edits: Edit) -> Proposal:
    """The edits keep the old result for every input. They are made together or not at all."""
    return Proposal(Status.FIXED, node, message, edits)


def review(node: ast.AST, message: str, *likely_edits: Edit) -> Proposal:
    """There is evidence of a change, and no edit is provably right."""
    return Proposal(Status.REVIEW, node, message, likely_edits)


def note(node: ast.AST, message: str) -> Proposal:
    """Worth knowing. Each message is shown once in a project."""
    return Proposal(Status.NOTE, node, message)


def undecided(node: ast.AST, message: str) -> Proposal:
    """A known difference could apply, and nothing shows whether it does. It is dropped where a run reached `node`."""
    return Proposal(Status.UNDECIDED, node, message)


def fixed_if(proven: object, node: ast.AST, message: str, *edits: Edit) -> Proposal:
    if proven:
        return fixed(node, message, *edits)
    return review(node, f"{message}, if this is what it seems; the source does not prove it", *edits)


Answer = Proposal | list[Proposal] | None
Handler = TypeVar("Handler", bound=Callable[..., Answer])
Test = TypeVar("Test", bound=Callable[..., bool])

ONLY_0_3 = (Release.V0_3_1,)
ONLY_0_4 = (Release.V0_4_0, Release.V0_4_1)
OLD = (*ONLY_0_3, *ONLY_0_4)
ALWAYS = (*OLD, None)  # even with no sign of an old release: the old form has no meaning today


class Subject(Enum):
    """What a handler is given."""

    NODE = auto()
    RELIED = auto()  # also a node
    CALL = auto()
    OPERATION = auto()


class Interest(NamedTuple):
    handler: Callable[[Code, Any], Answer]
    subject: Subject
    node_types: tuple[type[ast.AST], ...]
    names: frozenset[str]
    only: Callable[[Fact], object] | None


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
    part_of: tuple[str, ...] = ()  # the wider rules whose names also select, ignore and silence this one
    modernises: bool = False  # the code runs with the old numbers without its edits, so `--minimal` leaves them out
    tidies: bool = False  # it modernises, and only where that is in no other edit's way; it never reports
    needs_run: bool = False  # the example shows only with a trace
    # A place where a run relied on the difference is reported, unless this rule has a finding there, or:
    also_cured_by: tuple[str, ...] = ()  # one of these rules has
    cures_elsewhere: bool = False  # it uses an object, and the cure belongs where that is built
    is_only_noted: bool = False  # the project has the rule's note
    is_harmless: Callable[[Code, Any], bool] | None = None  # see `harmless_if`
    last_resort: Callable[[Code, Any], Answer] | None = None  # see `on_unanswered`
    language: str = "python"  # of the examples
    interests: list[Interest] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.modernises |= self.tidies
        self.why = " ".join(self.why.split())
        self.before, self.after = dedent(self.before).strip(), dedent(self.after).strip()

    @property
    def names(self) -> set[str]:
        return {self.name, *self.part_of}

    def on(
        self, *node_types: type[ast.AST], named: Iterable[str] = (), only: Callable[[Fact], object] | None = None
    ) -> Callable[[Handler], Handler]:
        """Look at nodes of these types: all of them, or else those that are `named` so or whose fact passes `only`.

        Give one of the two for names, attributes and calls, which are most of a program.
        """
        return self._register(Subject.NODE, node_types, named, only)

    def on_call(self, *names: str) -> Callable[[Handler], Handler]:
        """Look at every call of a method, a library function or a layer that has one of these last names."""
        return self._register(Subject.CALL, (ast.Call,), names)

    def on_operation(self) -> Callable[[Handler], Handler]:
        """Look at every binary operation in which a tensor can take part, as an `Operation`."""
        return self._register(Subject.OPERATION, (ast.BinOp, ast.Compare, ast.AugAssign, ast.Call))

    def on_relied(self, *node_types: type[ast.AST]) -> Callable[[Handler], Handler]:
        """Look at the nodes at which a traced run relied on this difference."""
        return self._register(Subject.RELIED, node_types)

    def harmless_if(self, test: Test) -> Test:
        """Show that a node at which a run relied on this difference leads to the same results today."""
        self.is_harmless = test
        return test

    def on_unanswered(self, handler: Handler) -> Handler:
        """Look at the nodes at which a run relied on this difference, and which would otherwise be left to review."""
        self.last_resort = handler
        return handler

    def _register(
        self,
        subject: Subject,
        node_types: tuple[type[ast.AST], ...],
        names: Iterable[str] = (),
        only: Callable[[Fact], object] | None = None,
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.interests.append(Interest(handler, subject, node_types, frozenset(names), only))
            return handler

        return register
