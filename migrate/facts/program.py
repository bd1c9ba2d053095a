"""The project's own modules, variables and attributes."""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

from migrate.facts.heap import Cell, Class, Function, Run, Step
from migrate.facts.imports import Modules, canonical
from migrate.facts.library import layers, objects, tensors
from migrate.facts.observed import Observed
from migrate.facts.state import State
from migrate.facts.values import ANYTHING, NOTHING, SUPER, Fact, Kind, Value, fact, join
from migrate.release import Release

DEEPEST_CALL = 24
# What `from LIBRARY import *` is taken to provide, beside capitalised names.
STARRED = tensors.METHODS.keys() | {"cat", "stack", "zeros", "ones", "arange", "from_numpy", "dropout", "upsample"}


@cache
def library(name: str) -> Fact:
    return fact(Value(Kind.NAME, const=canonical(name)))


def instance(of: Class) -> Value:
    return Value(Kind.INSTANCE, ref=of)


class Program(State):
    def __init__(
        self, release: Release, modules: Modules, interpret: Callable[[Program, Run], None], observed: Observed
    ) -> None:
        super().__init__(release)
        self.modules, self.observed = modules, observed
        self._interpret = interpret
        self.past_steps: dict[tuple[Function | Run, ast.AST], list[Step]] = {}  # a module goes by its run
        self.module_runs: dict[Path, Run] = {}
        self.functions: list[Function] = []
        self._methods: dict[str, list[Function]] = {}
        self._stray: dict[str, Cell] = defaultdict(Cell)  # attributes set on objects whose class is not known

    def execute(self, run: Run) -> None:
        if run.active or len(self.stack) >= DEEPEST_CALL:
            self.stale[run] = None
            return
        self.stale.pop(run, None)
        run.active, run.reachable, run.steps, run.variables = True, True, {}, {}
        run.executions += 1
        self.stack.append(run)
        self._interpret(self, run)
        self.stack.pop()
        run.active = False
        for name, cell in run.shared.items():
            self.write(cell, run.variables.get(name, NOTHING))

    def methods_named(self, name: str) -> list[Function]:
        self.depend_on_the_moment()
        return self._methods.get(name, [])

    def module_run(self, module: Path) -> Run | None:
        source = self.modules.source(module)
        if source is None:
            return None
        if source.path not in self.module_runs:
            self.execute(self.module_runs.setdefault(source.path, Run(source)))
        return self.module_runs[source.path]

    def variable(self, run: Run, name: str) -> Fact:
        """A variable of `run`, as an inner function or another module sees it."""
        cell, current = run.shared[name], run.variables.get(name)
        self.write(cell, current or NOTHING)
        self.stack[-1].step.borrowed.append((run, name, current))
        return self.read(cell)

    def home(self, run: Run, name: str) -> Run:
        """The run that the variable `name` belongs to, seen from `run`."""
        while run.function and name not in run.source.scopes.bound[run.function.node]:
            run = run.function.parent
        return run

    def lookup(self, run: Run, name: str) -> Fact:
        """A name that is not among the variables that `run` has set so far."""
        home = self.home(run, name)
        if home is run and run.function:
            return NOTHING
        if home.function or name in home.source.scopes.bound[home.source.tree]:
            found = self.variable(home, name)
            if found or not hasattr(builtins, name):
                return found
        if hasattr(builtins, name) or name == "xrange":
            return library(f"builtins.{name}")
        return self._starred(home, name, set()) or ANYTHING

    def _starred(self, run: Run, name: str, tried: set[Run]) -> Fact | None:
        tried.add(run)
        for origin in reversed(run.star_imports):
            other = self.module_run(origin.ref) if origin.kind is Kind.MODULE else None
            if other and name in other.source.scopes.bound[other.source.tree]:
                return self.variable(other, name)
            if other and other not in tried and (found := self._starred(other, name, tried)):
                return found
        provider = next((origin for origin in run.star_imports if str(origin.const).startswith("torch")), None)
        return library(f"{provider.const}.{name}") if provider and (name[0].isupper() or name in STARRED) else None

    def imported(self, run: Run, dotted: str, level: int = 0) -> Fact:
        parts = dotted.split(".") if dotted else []
        if level:
            if level > len(run.source.path.parents):
                return ANYTHING
            found: Path | None = run.source.path.parents[level - 1]
        else:
            found = self.modules.find(run.source, parts.pop(0))
            if found is None:
                return library(dotted)
        for part in parts:
            found = found and self.modules.inside(found, part)
        return fact(Value(Kind.MODULE, ref=found)) if found else ANYTHING

    def attribute(self, owner: Value, name: str) -> Value | Fact:
        if owner.kind is Kind.NAME:
            return library(f"{owner.const}.{name}")
        if owner.kind is Kind.MODULE:
            return self._module_attribute(owner.ref, name)
        if owner.kind is Kind.CLASS:
            return (owner.ref.member(name) or ANYTHING).map(lambda member: _bound(member, owner, None))
        if owner.kind is Kind.INSTANCE:
            return self._instance_attribute(owner, name)
        if owner.kind is Kind.OBJECT and owner.const == SUPER and owner.items:
            member = next(filter(None, (base.member(name) for base in owner.ref.bases)), ANYTHING)
            receiver = owner.items[0]
            return member.map(lambda value: _bound(value, owner, receiver))
        return objects.attribute(self, owner, name)

    def _module_attribute(self, module: Path, name: str) -> Fact:
        run = self.module_run(module)
        submodule = None if module.suffix == ".py" else self.modules.inside(module, name)
        defined = run is not None and name in run.source.scopes.bound[run.source.tree]
        if run and defined and (name in run.variables or not submodule):
            return self.variable(run, name)
        if submodule:
            return fact(Value(Kind.MODULE, ref=submodule))
        return (run and self._starred(run, name, set())) or ANYTHING

    def _instance_attribute(self, owner: Value, name: str) -> Fact:
        of: Class = owner.ref
        found = self.read(of.attributes[name])
        if member := of.member(name):
            found = join(found, member.map(lambda value: _bound(value, owner, owner.fact)))
        if found:
            stray = self.read(self._stray[name])
            return join(found, stray) if stray else found
        if of.assigns(name):
            return NOTHING  # set by a method that has not been looked at yet
        base = of.library_base("torch.nn.")
        return fact(layers.attribute(Value(Kind.OBJECT, const=base), name)) if base else ANYTHING

    def set_attribute(self, owner: Value, name: str, value: Fact) -> None:
        if owner.kind is Kind.INSTANCE:
            self.write(owner.ref.attributes[name], value)
        elif owner.kind is Kind.MODULE and (run := self.module_run(owner.ref)):
            self.write(run.shared[name], value)
        elif owner.kind is Kind.OBJECT and owner.const == "argparse.Namespace":
            self.write(self.options.setdefault(name, Cell()), value)
        elif owner.is_unknown and name not in ("data", "grad", "weight", "bias"):
            self.write(self._stray[name], value)

    def define(
        self, run: Run, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, owner: Class | None
    ) -> Function:
        function = self.depend_on_the_run().made.get(node)
        if not isinstance(function, Function):
            function = run.made[node] = Function(node, run, owner)
            self.functions.append(function)
            if owner and not isinstance(node, ast.Lambda):
                self._methods.setdefault(node.name, []).append(function)
        return function


def _bound(member: Value, through: Value, receiver: Fact | None) -> Value:
    if member.kind is not Kind.FUNCTION or member.items or "staticmethod" in member.ref.decorators:
        return member
    if "classmethod" in member.ref.decorators:
        receiver = fact(Value(Kind.CLASS, ref=through.ref))
    return member if receiver is None else member.but(items=(receiver,))
