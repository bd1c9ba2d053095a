"""What a codemod sees: one file, its facts, and the project around it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from migrate.facts import Fact, Facts, Value
from migrate.release import Release
from migrate.rewrite.callsite import CallSite
from migrate.rewrite.editor import Editor
from migrate.rewrite.surroundings import Surroundings
from migrate.sources.source import Source

Result = TypeVar("Result")


class Project:
    def __init__(
        self,
        sources: Sequence[Source],
        facts: Facts,
        release: Release | None,
        nearby: bytes = b"",
        unobserved: Facts | None = None,
        surroundings: Surroundings | None = None,
    ) -> None:
        self.surroundings = surroundings or Surroundings()
        self.facts, self.release = facts, release
        self.unobserved = unobserved or facts  # what the source alone shows
        self.nearby = nearby  # the text of all programs in the folder, if there are others, whose files this may load
        self.files = {source: Code(source, self) for source in sources}
        self._surveys: dict[object, Any] = {}
        self._reached: dict[object, frozenset[ast.AST]] = {}

    def survey(self, question: Callable[[Project], Result]) -> Result:
        """Ask something of the whole project, once."""
        if question not in self._surveys:
            self._surveys[question] = question(self)
        answer: Result = self._surveys[question]
        return answer

    def calls(self, *names: str) -> Iterator[tuple[Code, CallSite]]:
        for name in names:
            yield from self._calls_by_name.get(name, ())

    @cached_property
    def _calls_by_name(self) -> dict[str, list[tuple[Code, CallSite]]]:
        found = defaultdict(list)
        for code in self.files.values():
            for call in code.calls.values():
                found[call.name].append((code, call))
        return found

    @cached_property
    def _call_graph(self) -> dict[ast.AST, set[ast.AST]]:
        graph: dict[ast.AST, set[ast.AST]] = defaultdict(set)
        for code in self.files.values():
            for call in code.calls.values():
                if self.facts.is_ours(call.node):
                    graph[code.scope(call.node)].update(callee.node for callee in self.facts.callees(call.node))
        return graph

    def functions_reached(self, call: ast.AST) -> frozenset[ast.AST]:
        """The definitions of the project's functions that a call is seen to run, at any depth."""
        callees = frozenset(callee.node for callee in self.facts.callees(call))
        if callees not in self._reached:
            found: set[ast.AST] = set()
            new: set[ast.AST] = set(callees)
            while new:
                found |= new
                new = set().union(*(self._call_graph.get(function, ()) for function in new)) - found
            self._reached[callees] = frozenset(found)
        return self._reached[callees]


class Code:
    def __init__(self, source: Source, project: Project) -> None:
        self.source, self.project, self.facts = source, project, project.facts
        self.release = project.release
        self.edit = Editor(source)
        self.is_0_3 = project.release is Release.V0_3_1
        self.of = project.facts.of
        self.calls = {node: CallSite.of(node, project.facts) for node in source.all(ast.Call)}

    def relied(self, node: ast.AST, difference: str) -> bool:
        """Whether a traced run would have gone differently at this operation on today's torch."""
        return self.facts.has_trace and difference in self.facts.differences(node)

    def is_only_observed(self, node: ast.AST, test: Callable[[Value], object]) -> bool:
        """Whether it takes a run to pass `test`. Other values may then arrive, and an edit must suit those too."""
        unobserved, parent = self.project.unobserved, self.parent(node)
        known = unobserved.of(node)
        if isinstance(parent, ast.AugAssign) and parent.target is node:
            known = unobserved.before(parent)
        return unobserved is not self.facts and not known.all(test)

    def parent(self, node: ast.AST) -> ast.AST:
        return self.source.parents[node]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.source.parents:
            node = self.source.parents[node]
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(found for found in (node, *self.ancestors(node)) if isinstance(found, ast.stmt))

    def scope(self, node: ast.AST) -> ast.AST:
        return self.source.scopes.of(node)

    def text(self, node: ast.AST) -> str:
        """The node on one line, for a message."""
        text = ast.unparse(node)
        return text if len(text) <= 48 else text[:45] + "..."

    def call(self, node: ast.AST | None, *names: str) -> CallSite | None:
        """`node` as a call, if it is one and has one of `names` (where any are given)."""
        call = self.calls.get(node) if isinstance(node, ast.Call) else None
        return call if call and (not names or call.name in names) else None

    def call_on(self, node: ast.AST, *names: str) -> CallSite | None:
        """The call whose receiver is `node`."""
        parent = self.parent(node)
        call = self.call(self.parent(parent) if isinstance(parent, ast.Attribute) else parent, *names)
        return call if call and call.receiver is node else None

    def tensor(self, call: CallSite) -> Fact | None:
        """What the receiver is, if the call can be one of torch's own on a tensor."""
        if call.receiver is None or call.is_ours:
            return None
        known = self.of(call.receiver)
        return known if known.any(lambda value: value.is_tensor or value.is_unknown or value.was_number) else None
