"""The state that one inference shares: the heap, and which runs must be repeated."""

from __future__ import annotations

import ast
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from migrate.facts.heap import Box, Cell, Run
from migrate.facts.values import ANYTHING, NOTHING, STR, UNKNOWN, Fact, Kind, Value, fact, join, tuple_of
from migrate.release import Release
from migrate.sources.source import Source

LONGEST_TRACKED_LITERAL = 32


class State:
    def __init__(self, release: Release, may_guess: bool) -> None:
        self.release = release
        self.has_variables = release is Release.V0_3_1
        self.may_guess, self.has_guessed = may_guess, False
        self.stack: list[Run] = []
        self.stale: OrderedDict[Run, None] = OrderedDict()
        self.faults: dict[ast.stmt, str] = {}  # statements on which inference itself failed
        self.options: dict[str, Cell] = defaultdict(Cell)  # command-line options, by their attribute name
        # Counts each use of the heap or of a call's place. A result that used neither follows from its operands alone.
        self.touches = 0

    def read(self, cell: Cell) -> Fact:
        self.touches += 1
        if self.stack:
            run = self.stack[-1]
            cell.readers[run] = run.executions
            run.step.cells.setdefault(cell, cell.value)
            if run.is_widened and not cell.value.name:  # an import is not what keeps changing
                return join(cell.value, UNKNOWN)
        return cell.value

    def write(self, cell: Cell, value: Value | Fact) -> None:
        self.touches += 1
        if value.fact is not cell.value and (grown := join(cell.value, value)) is not cell.value:
            cell.value = grown
            for run, execution in cell.readers.items():
                if execution == run.executions:
                    self.stale[run] = None
            cell.readers.clear()

    def option(self, name: str) -> Fact:
        return self.read(self.options[name])

    def forbid_reuse(self) -> None:
        """The step under way used something that can change and is not in a cell."""
        self.touches += 1
        if self.stack:
            self.stack[-1].step.is_reusable = False

    def pin_to_context(self) -> Run:
        self.touches += 1
        run = self.stack[-1]
        run.step.only_for = run
        return run

    @property
    def source(self) -> Source:
        """The file that is being read."""
        self.touches += 1
        return self.stack[-1].source

    def box(self, key: object) -> Box:
        """The container that the current run makes at `key`; the same one each time the run repeats."""
        if not self.stack:
            return Box()
        made = self.pin_to_context().made
        box = made.get(key)
        if not isinstance(box, Box):
            box = made[key] = Box()
        return box

    def collection(
        self, key: object, element: Value | Fact, kind: Kind = Kind.LIST, length: int | None = None
    ) -> Value:
        box = self.box(key)
        self._set_length(box, length if box.length == length or not box.elements.value else None)
        self.write(box.elements, element)
        return Value(kind, ref=box)

    def literal(self, key: object, items: Sequence[Fact]) -> Value:
        box = self.box(key)
        self._set_length(box, len(items))
        self.write(box.elements, join(*items))
        if len(items) <= LONGEST_TRACKED_LITERAL:
            for position, item in enumerate(items):
                self.write(box.slots.setdefault(position, Cell()), item)
        return Value(Kind.LIST, ref=box)

    def _set_length(self, box: Box, length: int | None) -> None:
        if length != box.length and box.changed.readers:  # somebody went by the old one
            self.write(box.changed, UNKNOWN)
        box.length = length

    def add(self, container: Value, element: Value | Fact) -> None:
        if isinstance(container.ref, Box):
            self.write(container.ref.elements, element)
            self.write(container.ref.changed, UNKNOWN)

    def contents(self, container: Value) -> Fact:
        """Any element of a sequence, or any value of a dict."""
        if container.kind is Kind.TUPLE and container.items is not None:
            return join(*container.items)
        return self.read(container.ref.elements) if isinstance(container.ref, Box) else ANYTHING

    def length(self, container: Value) -> int | None:
        if container.kind is Kind.TUPLE and container.items is not None:
            return len(container.items)
        if isinstance(container.ref, Box) and not self.read(container.ref.changed):
            return container.ref.length
        return None

    def items(self, container: Value) -> tuple[Fact, ...] | None:
        """The elements in order, where their number is known."""
        if container.kind is Kind.TUPLE and container.items is not None:
            return container.items
        length = self.length(container)
        if length is None or length > LONGEST_TRACKED_LITERAL or container.kind is Kind.DICT:
            return None
        return tuple(self.slot(container, position) for position in range(length))

    def slot(self, container: Value, key: object) -> Fact:
        box = container.ref
        if isinstance(box, Box) and key in box.slots and not self.read(box.changed):
            return self.read(box.slots[key])
        return self.contents(container)

    def keys(self, mapping: Value) -> Fact:
        return (self.read(mapping.ref.keys) if isinstance(mapping.ref, Box) else NOTHING) or fact(STR)

    def pairs(self, key: object, columns: Iterable[Value | Fact]) -> Value:
        return self.collection(key, tuple_of(columns))


@dataclass(slots=True)
class Call:
    """The arguments of one call."""

    state: State
    _node: ast.AST
    args: list[Fact]
    keywords: dict[str, Fact] = field(default_factory=dict)
    rest: Fact = NOTHING  # each argument of a `*args` of unknown length, and those after it
    more_keywords: bool = False

    @property
    def node(self) -> ast.AST:
        self.state.touches += 1
        return self._node

    @property
    def more_args(self) -> bool:
        return bool(self.rest)

    def get(self, position: int | None, *names: str) -> Fact | None:
        """An argument; None if it was provably not given."""
        if position is not None and position < len(self.args):
            return self.args[position]
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
        if self.rest and position is not None:
            return ANYTHING
        return ANYTHING if self.more_keywords and names else None

    def arg(self, position: int | None, *names: str) -> Fact:
        return self.get(position, *names) or ANYTHING

    def const(self, position: int | None, name: str, default: object = None) -> object:
        """A constant argument, `default` if it was not given, None if it is not known."""
        given = self.get(position, name)
        return default if given is None else given.const

    def with_args(self, args: list[Fact]) -> Call:
        return Call(self.state, self._node, args, self.keywords, self.rest, self.more_keywords)
