"""The mutable things that inference tracks: containers, classes, functions and their runs."""

from __future__ import annotations

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from migrate.facts.values import NOTHING, Fact, Value, join
from migrate.sources.source import Source

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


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


@dataclass(eq=False)
class Function:
    node: Definition
    parent: Run
    owner: Class | None = None
    defaults: dict[str, Fact] = field(default_factory=dict)
    runs: dict[tuple[Fact, ...], Run] = field(default_factory=dict)
    shared_runs: dict[object, Run] = field(default_factory=dict)  # once there are too many distinct calls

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
    library_bases: list[str] = field(default_factory=list)
    members: dict[str, Fact] = field(default_factory=dict)
    attributes: dict[str, Cell] = field(default_factory=lambda: defaultdict(Cell))

    def lineage(self) -> list[Class]:
        found = [self]
        for known in found:
            for base in known.bases:
                if base not in found:
                    found.append(base)
        return found

    def library_base(self, *prefixes: str) -> str | None:
        """The first library ancestor whose dotted name starts with one of `prefixes`."""
        for known in self.lineage():
            for base in known.library_bases:
                if base.startswith(prefixes):
                    return base
        return None

    def assigns(self, name: str) -> bool:
        """Whether some method sets this attribute on `self`."""
        for known in self.lineage():
            for node in known.source.named(ast.Attribute, name):
                inside = known.node.lineno <= node.lineno <= (known.node.end_lineno or 0)
                if inside and type(node.ctx) is ast.Store and getattr(node.value, "id", "") == "self":
                    return True
        return False

    def member(self, name: str) -> Fact | None:
        if name in self.members or not self.bases:
            return self.members.get(name)
        return next((known.members[name] for known in self.lineage() if name in known.members), None)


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
    seen: dict[object, Fact] = field(default_factory=dict)  # by node, or by node and role
    callees: dict[Run, list[ast.AST]] = field(default_factory=dict)  # with the calls that reach each
    made: dict[object, Box | Function | Class] = field(default_factory=dict)
    reshapes: bool = False  # changes some tensor's shape in place
    executions: int = 0
    active: bool = False
    reachable: bool = True  # whether the statement being read can run in this call
    dead: set[object] = field(default_factory=set)  # keys of `seen` that were met only where nothing runs

    def note(self, key: object, known: Fact) -> None:
        before = self.seen.get(key)
        if before is None or key in self.dead:
            self.seen[key] = known
            (self.dead.discard if self.reachable else self.dead.add)(key)
        elif before is not known and self.reachable:
            self.seen[key] = join(before, known)
