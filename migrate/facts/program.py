"""The project's own modules, variables and attributes."""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

from migrate.facts import guesses
from migrate.facts.heap import Box, Cell, Class, Function, Run, Step
from migrate.facts.imports import Modules, canonical
from migrate.facts.library import layers, objects
from migrate.facts.observed import Observed
from migrate.facts.state import State
from migrate.facts.values import ANYTHING, NOTHING, SUPER, UNKNOWN, Fact, Kind, Value, fact, join
from migrate.release import Release

DEEPEST_CALL = 24


@cache
def library(name: str) -> Fact:
    return fact(Value(Kind.NAME, const=canonical(name)))


def instance(of: Class) -> Value:
    return Value(Kind.INSTANCE, ref=of)


class Program(State):
    def __init__(
        self,
        release: Release,
        modules: Modules,
        interpret: Callable[[Program, Run], None],
        observed: Observed,
        may_guess: bool,
    ) -> None:
        super().__init__(release, may_guess)
        self.modules, self.observed = modules, observed
        self._interpret = interpret
        self.past_steps: dict[tuple[Function | Run, ast.AST], list[Step]] = {}  # a module goes by its run
        self.module_runs: dict[Path, Run] = {}
        self.functions: list[Function] = []
        self._owners: dict[str, Cell] = defaultdict(Cell)  # the classes that define a method, by its name
        self._stray: dict[str, Cell] = defaultdict(Cell)  # attributes set on objects whose class is not known
        self._opened: dict[Class | Run, None] = {}
        self._namespaces: dict[Class | Run, Box] = defaultdict(lambda: Box(Cell(ANYTHING)))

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

    def owners_of(self, method: str) -> Fact:
        """An instance of each class that defines it."""
        return self.read(self._owners[method])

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
        return library(f"{provider.const}.{name}") if provider and guesses.looks_like_from_torch(name) else None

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
        if name == "__dict__":
            self.open_to_any_name(owner)
            return self.namespace(owner)
        if owner.kind is Kind.MODULE:
            return self._unless_replaced(owner, self._module_attribute(owner.ref, name))
        if owner.kind is Kind.CLASS:
            found = self._class_attribute(owner.ref, name) or ANYTHING
            return self._unless_replaced(owner, found.map(lambda member: _bound(member, owner, None)))
        if owner.kind is Kind.INSTANCE:
            return self._unless_replaced(owner, self._instance_attribute(owner, name))
        if owner.kind is Kind.OBJECT and owner.const == SUPER and owner.items:
            member = next(filter(None, (base.member(name) for base in owner.ref.bases)), ANYTHING)
            receiver = owner.items[0]
            return member.map(lambda value: _bound(value, owner, receiver))
        return objects.attribute(self, owner, name)

    def namespace(self, owner: Value) -> Value:
        """The `__dict__` of a module, a class or its instances, through which any attribute can be replaced."""
        home = self._home_of(owner)
        return Value(Kind.DICT, ref=self._namespaces[home]) if home else UNKNOWN

    def _home_of(self, owner: Value) -> Class | Run | None:
        if owner.kind is Kind.MODULE:
            return self.module_run(owner.ref)
        return owner.ref if isinstance(owner.ref, Class) else None

    def open_to_any_name(self, owner: Value) -> None:
        """Something takes an attribute of `owner` by a computed name."""
        self.touches += 1
        if home := self._home_of(owner):
            self._opened[home] = None

    def reachable_by_name(self) -> set[Function]:
        """The functions that can so have callers which are not seen."""
        homes, values = list(self._opened), []
        for home in homes:
            if isinstance(home, Run):
                homes += (run for run in map(self._home_of, home.star_imports) if run and run not in homes)
                values += [value for known in home.variables.values() for value in known]
            else:
                members = (known for base in home.lineage() for known in base.members.items())
                values += [value for name, known in members if name != "__init__" for value in known]
        values += [init for value in values if value.kind is Kind.CLASS for init in value.ref.member("__init__") or ()]
        return {value.ref for value in values if value.kind is Kind.FUNCTION}

    def _unless_replaced(self, owner: Value, found: Fact) -> Fact:
        """A value in the source is only a default where something sets attributes by a computed name."""
        if found.is_ours or not guesses.looks_like_a_setting(found):
            return found
        homes = [owner] if owner.kind is Kind.MODULE else map(instance, owner.ref.lineage())
        boxes = filter(None, (self.namespace(home).ref for home in homes))
        return join(found, UNKNOWN) if any(self.read(box.changed) or self.read(box.keys) for box in boxes) else found

    def _class_attribute(self, of: Class, name: str) -> Fact | None:
        member = of.member(name)
        if member is None or member.is_ours:
            return member
        return join(member, *(self.read(known.rebound[name]) for known in of.lineage()))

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
        if member := self._class_attribute(of, name):
            found = join(found, member.map(lambda value: _bound(value, owner, owner.fact)))
        if found:
            stray = self.read(self._stray[name])
            return join(found, stray) if stray else found
        if of.assigns(name):
            return NOTHING  # set by a method that has not been looked at yet
        base = of.library_base("torch.nn.")
        return fact(layers.attribute(Value(Kind.OBJECT, const=base), name)) if base else ANYTHING

    def set_attribute(self, owner: Value, name: str, value: Fact) -> None:
        if name == "__dict__":
            self.add(self.namespace(owner), UNKNOWN)
        elif owner.kind is Kind.INSTANCE:
            self.write(owner.ref.attributes[name], value)
        elif owner.kind is Kind.CLASS:
            self.write(owner.ref.rebound[name], value)
        elif owner.kind is Kind.MODULE and (run := self.module_run(owner.ref)):
            self.write(run.shared[name], value)
        elif owner.kind is Kind.OBJECT and owner.const == "argparse.Namespace":
            self.write(self.options[name], value)
        elif owner.is_unknown and name not in ("data", "grad", "weight", "bias"):
            self.write(self._stray[name], value)

    def define(
        self, run: Run, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, owner: Class | None
    ) -> Function:
        function = self.pin_to_context().made.get(node)
        if not isinstance(function, Function):
            function = run.made[node] = Function(node, run, owner)
            self.functions.append(function)
            if owner and not isinstance(node, ast.Lambda):
                self.write(self._owners[node.name], instance(owner))
        return function


def _bound(member: Value, through: Value, receiver: Fact | None) -> Value:
    if member.kind is not Kind.FUNCTION or member.items or "staticmethod" in member.ref.decorators:
        return member
    if "classmethod" in member.ref.decorators:
        receiver = fact(Value(Kind.CLASS, ref=through.ref))
    return member if receiver is None else member.but(items=(receiver,))
