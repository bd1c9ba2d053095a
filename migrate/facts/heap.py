"""The mutable things that inference tracks: containers, classes, functions and their runs."""

from __future__ import annotations

import ast
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from migrate.facts.values import NOTHING, Fact, Value, join
from migrate.sources.source import Source

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_next_serial = count(1).__next__  # orders the alternatives of a fact, which addresses would do differently each time


@dataclass(eq=False, slots=True)
class Cell:
    """A fact that only grows. Runs that read it are repeated when it does."""

    value: Fact = NOTHING
    readers: dict[Run, int] = field(default_factory=dict)  # with the execution in which each last read it


@dataclass(eq=False, slots=True)
class Box:
    """The contents of a list, set, dict, iterator or container of layers."""

    elements: Cell = field(default_factory=Cell)
    keys: Cell = field(default_factory=Cell)
    slots: dict[object, Cell] = field(default_factory=dict)  # by position or constant key
    length: int | None = None  # as written in a literal
    changed: Cell = field(default_factory=Cell)  # not empty once `slots` and `length` cannot be trusted
    serial: int = field(default_factory=_next_serial)


@dataclass(eq=False)
class Function:
    node: Definition
    parent: Run
    owner: Class | None = None
    defaults: dict[str, Fact] = field(default_factory=dict)
    runs: dict[tuple[Fact, ...], Run] = field(default_factory=dict)
    shared_runs: dict[object, Run] = field(default_factory=dict)  # once there are too many distinct calls
    serial: int = field(default_factory=_next_serial)

    @cached_property
    def parameters(self) -> list[ast.arg]:
        signature = self.node.args
        every = (*signature.posonlyargs, *signature.args, signature.vararg, *signature.kwonlyargs, signature.kwarg)
        return [parameter for parameter in every if parameter]

    def mentions(self, text: str) -> bool:
        source = self.parent.source
        return text in source.read_span(source.span(self.node))

    @cached_property
    def decorators(self) -> set[str]:
        """Their last names."""
        nodes = [] if isinstance(self.node, ast.Lambda) else self.node.decorator_list
        return {getattr(node, "id", getattr(node, "attr", "")) for node in nodes}


@dataclass(eq=False)
class Class:
    """A class of the project. All its instances share one set of attributes."""

    node: ast.ClassDef
    source: Source
    bases: list[Class] = field(default_factory=list)
    subclasses: dict[Class, None] = field(default_factory=dict)
    library_bases: list[str] = field(default_factory=list)
    members: dict[str, Fact] = field(default_factory=dict)
    attributes: dict[str, Cell] = field(default_factory=lambda: defaultdict(Cell))
    rebound: dict[str, Cell] = field(default_factory=lambda: defaultdict(Cell))  # by `Class.name = ...`
    serial: int = field(default_factory=_next_serial)

    def lineage(self) -> list[Class]:
        found = [self]
        for known in found:
            for base in known.bases:
                if base not in found:
                    found.append(base)
        return found

    def descendants(self) -> list[Class]:
        found = [self]
        for known in found:
            found += (heir for heir in known.subclasses if heir not in found)
        return found[1:]

    def library_base(self, *prefixes: str) -> str | None:
        """The first library ancestor whose dotted name starts with one of `prefixes`."""
        for known in self.lineage():
            for base in known.library_bases:
                if base.startswith(prefixes):
                    return base
        return None

    def assigns(self, name: str) -> bool:
        """Whether some method sets this attribute on `self`."""
        return any(name in known._assigned for known in self.lineage())

    @cached_property
    def _assigned(self) -> set[str]:
        lines, stores = self.source.scopes.set_on_self
        return set(stores[bisect_left(lines, self.node.lineno) : bisect_right(lines, self.node.end_lineno or 0)])

    def member(self, name: str) -> Fact | None:
        if name in self.members or not self.bases:
            return self.members.get(name)
        return next((known.members[name] for known in self.lineage() if name in known.members), None)


class Step:
    """One evaluation of a simple statement, or of the head of a compound one: what went in and what came out.

    Loops, repeated runs and similar calls meet most statements with the same inputs again, and then reuse the step.
    """

    __slots__ = ("borrowed", "bound", "callees", "cells", "inputs", "is_reusable", "only_for", "outer", "seen")

    def __init__(self) -> None:
        self.inputs: dict[str, Fact] = {}  # the run's variables that it read
        self.outer: list[str] = []  # the names that were not among those
        self.cells: dict[Cell, Fact] = {}
        self.borrowed: list[tuple[Run, str, Fact | None]] = []  # variables of other runs, as they were just then
        self.seen: dict[object, Fact] = {}  # by node, or by node and role
        self.bound: dict[str, Fact] = {}
        self.callees: list[tuple[Run, ast.AST]] = []  # with the call that reaches each
        self.only_for: Run | None = None  # where it used what that run has for itself, such as its lists
        self.is_reusable = True

    def note(self, key: object, known: Fact) -> None:
        if (before := self.seen.setdefault(key, known)) is not known:
            self.seen[key] = join(before, known)

    def holds_in(self, run: Run) -> bool:
        """Whether evaluating it now would give the same."""
        if self.only_for and self.only_for is not run:
            return False
        if not self.inputs.items() <= run.variables.items() or not run.variables.keys().isdisjoint(self.outer):
            return False
        for cell, value in self.cells.items():
            if cell.value is not value:
                return False
        for home, name, held in self.borrowed:  # noqa: SIM110  a generator costs more than the test
            if home.variables.get(name) is not held:
                return False
        return True


@dataclass(eq=False, slots=True)
class Run:
    """One abstract execution: of a module, or of a function with particular arguments."""

    source: Source
    function: Function | None = None
    arguments: tuple[Fact, ...] = ()
    variables: dict[str, Fact] = field(default_factory=dict)
    # Variables as inner functions and importers see them.
    shared: dict[str, Cell] = field(default_factory=lambda: defaultdict(Cell))
    star_imports: list[Value] = field(default_factory=list)
    result: Cell = field(default_factory=Cell)
    made: dict[object, Box | Function | Class] = field(default_factory=dict)
    step: Step = field(default_factory=Step)  # the one under way
    steps: dict[Step, bool] = field(default_factory=dict)  # of the last execution, and whether each can be reached
    calling: list[Value] = field(default_factory=list)  # the modules whose call is under way
    reshapes: bool = False  # changes some tensor's shape in place
    executions: int = 0
    active: bool = False
    is_widened: bool = False  # it did not settle, so whatever it reads from the heap can also be anything
    reachable: bool = True  # whether the statement being read can run in this call

    def callees(self) -> Iterator[tuple[Run, ast.AST]]:
        for step in self.steps:
            yield from step.callees
