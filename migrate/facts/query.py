"""The one interface through which codemods learn what an expression is."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from migrate.facts.heap import Function, Run, Step
from migrate.facts.imports import Modules
from migrate.facts.library import indexing
from migrate.facts.observed import Observed
from migrate.facts.state import State
from migrate.facts.values import ANYTHING, NOTHING, Basis, Fact, join
from migrate.trace import operand_node


def _seen_in(steps: Iterable[Step]) -> dict[object, Fact]:
    known: dict[object, Fact] = {}
    for step in steps:
        if known.keys().isdisjoint(step.seen):
            known.update(step.seen)
        else:
            for key, value in step.seen.items():
                if (before := known.setdefault(key, value)) is not value:
                    known[key] = join(before, value)
    return known


class Facts:
    def __init__(self, runs: list[Run], state: State, observed: Observed, modules: Modules) -> None:
        self.imported_by = modules.imported_by
        self._state, self.faults = state, state.faults
        self.has_assumptions = state.has_guessed
        self._callees: dict[ast.AST, dict[Function, None]] = defaultdict(dict)
        self._runs: dict[ast.AST, list[Run]] = defaultdict(list)
        steps: dict[Step, bool] = {}
        for run in runs:
            self._runs[run.function.node if run.function else run.source.tree].append(run)
            for step, is_reached in run.steps.items():
                steps[step] = is_reached or steps.get(step, False)
        for step in steps:
            for callee, site in step.callees:
                if callee.function:
                    self._callees[site][callee.function] = None
        # Code that no known call reaches is still migrated.
        self._known = _seen_in(step for step in steps if not steps[step]) | _seen_in(filter(steps.get, steps))
        self._observed, self.has_trace = observed, bool(observed.sites)
        for node in observed.values:
            inferred = self._known.get(node, NOTHING)
            self._known[node] = join(inferred, observed.unexplained(state, node, inferred))

    def ran(self, node: ast.AST) -> bool:
        """Whether a traced run reached this operation."""
        return node in self._observed.sites

    def differences(self, node: ast.AST) -> set[str]:
        """The names of the differences that a traced run relied on at this operation."""
        return {name for seen in self._observed.sites.get(node, ()) for name in seen.differences}

    def details(self, node: ast.AST, difference: str) -> list[str]:
        """What exactly a traced run relied on here, in the runtime's words."""
        observations = self._observed.sites.get(node, ())
        return sorted({text for seen in observations for name, text in seen.details if name == difference})

    def operands(self, node: ast.AST, flag: str | None = None) -> list[ast.expr]:
        """The children whose values a traced run saw go into this operation, or only those that had a `flag`."""
        seen = (operand for observation in self._observed.sites.get(node, ()) for operand in observation.operands)
        roles = (role for role, value in seen if flag is None or flag in value.flags)
        return [child for role in dict.fromkeys(roles) if (child := operand_node(node, role))]

    def gave_an_object(self, node: ast.AST) -> bool:
        """Whether a traced run saw it give something other than a tensor, a number or a container, such as a layer."""
        return any(seen.result and seen.result.kind == "other" for seen in self._observed.sites.get(node, ()))

    def always_relied(self, node: ast.AST, difference: str) -> bool:
        return self.ran(node) and all(difference in seen.differences for seen in self._observed.sites[node])

    def together(self, scope: ast.AST, *nodes: ast.AST) -> list[tuple[Fact, ...]]:
        """What some nodes of one function were at the same time: once for each way in which it is called."""
        runs = [{step: run.steps[step] for step in run.steps if nodes[0] in step.seen} for run in self._runs[scope]]
        reached = [steps for run in runs if (steps := list(filter(run.get, run)))]
        inferred = [tuple(seen.get(node) or ANYTHING for node in nodes) for seen in map(_seen_in, reached or runs)]
        return inferred + self._observed.together(self._state, nodes)

    def of(self, node: ast.AST | None) -> Fact:
        """What `node` evaluated to in the old release. For a subscript being assigned to: what stood there."""
        return self._known.get(node) or ANYTHING

    def basis(self, node: ast.AST) -> Basis:
        """Of what `node` evaluated to, and of what the layer that it builds is called with."""
        if any(self._known.get(key, NOTHING).is_assumed for key in (node, (node, "input"))):
            return Basis.ASSUMED
        return Basis.OBSERVED if node in self._observed.values else Basis.PROVEN

    def of_each(self, nodes: Iterable[ast.AST]) -> list[Fact]:
        return [known or ANYTHING for known in map(self._known.get, nodes)]

    def name(self, node: ast.AST) -> str | None:
        """The dotted library name that `node` stands for, whatever it was imported as."""
        return self.of(node).name

    def before(self, node: ast.AugAssign) -> Fact:
        """The target of `x += y` before the statement."""
        return self._known.get((node, "target")) or ANYTHING

    def layer_input(self, constructor: ast.Call) -> Fact:
        """What the layer that `constructor` builds is called with."""
        return self._known.get((constructor, "input")) or ANYTHING

    def elements(self, iterable: Fact) -> Fact:
        return iterable.map(lambda value: indexing.element(self._state, value)) or ANYTHING

    def values(self, mapping: Fact) -> Fact:
        return mapping.map(self._state.contents) or ANYTHING

    def is_ours(self, call: ast.AST) -> bool:
        return call in self._callees

    def callees(self, call: ast.AST) -> list[Function]:
        """The project's functions that `call` is seen to reach directly."""
        return list(self._callees.get(call, ()))
