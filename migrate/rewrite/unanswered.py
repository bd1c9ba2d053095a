"""Settle each difference that a run relied on: it has a finding, or is shown to be harmless, or is reported here."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from migrate.rewrite.code import Code
from migrate.rewrite.proposals import ask, is_ignored
from migrate.rewrite.rule import Proposal, Proposed, Rule, Status, note, review
from migrate.sources.source import Source


def unanswered(files: dict[Source, Code], rules: Sequence[Rule], proposed: Sequence[Proposed]) -> list[Proposed]:
    """`rules` are all that the user chose, since the runtime can see a difference in a release that its rule skips."""
    by_name = {rule.name: rule for rule in rules}
    answers = _Answers(files, proposed)
    found = []
    for code in files.values():
        for node in filter(code.facts.ran, reversed(code.source.nodes)):
            for name in sorted(code.facts.differences(node) & by_name.keys()):
                if not answers.cover(code, by_name[name], node):
                    for each in _settle(code, by_name[name], node):
                        answers.add(each)
                        found.append(each)
    return found


def _settle(code: Code, rule: Rule, node: ast.AST) -> list[Proposed]:
    what = "; ".join(code.facts.details(node, rule.name)) or rule.why  # an older trace has no details

    def settle(code: Code, node: ast.AST) -> Proposal | list[Proposal]:
        if rule.is_only_noted:
            return note(node, what)
        if rule.is_harmless and rule.is_harmless(code, node):
            return []
        return (rule.last_resort and rule.last_resort(code, node)) or review(node, f"the run relied on this: {what}")

    return [] if is_ignored(code, rule, node) else list(ask(code, rule, settle, node, node))


class _Answers:
    def __init__(self, files: dict[Source, Code], proposed: Sequence[Proposed]) -> None:
        self._files = files
        self._anywhere: set[Rule] = set()
        self._noted: set[Rule] = set()
        self._by_statement: dict[ast.AST, list[Proposed]] = defaultdict(list)
        for each in proposed:
            self.add(each)

    def add(self, each: Proposed) -> None:
        if each.proposal.status is Status.NOTE:
            self._noted.add(each.rule)
            return
        self._anywhere.add(each.rule)
        for statement in _statements(self._files[each.source], each.proposal):
            self._by_statement[statement].append(each)

    def cover(self, code: Code, rule: Rule, node: ast.AST) -> bool:
        if rule.is_only_noted:
            return rule in self._noted or rule in self._anywhere
        if rule.cures_elsewhere and rule in self._anywhere and _uses_an_object(code, node):
            return True
        return any(
            each.rule.names & {rule.name, *rule.also_cured_by} and _bears_on(code, each.proposal.node, node)
            for each in self._by_statement.get(code.statement(node), ())
        )


def _uses_an_object(code: Code, site: ast.AST) -> bool:
    """As opposed to building one, or calling a function."""
    call = code.call(site)
    return call is not None and not call.library and call.name != "__init__" and not code.facts.gave_an_object(site)


def _statements(code: Code, proposal: Proposal) -> Iterator[ast.stmt]:
    """Its own, and those beside it that it takes in, as when it puts several under one header."""
    if isinstance(proposal.node, ast.Module):
        return
    own = code.statement(proposal.node)
    starts = [edit.span.start for edit in proposal.edits if edit.source is code.source]
    yield from (each for each in code.edit.block_of(own) if each is own or code.source.span(each).start in starts)


def _bears_on(code: Code, answered: ast.AST, site: ast.AST) -> bool:
    """In `a / b + c / d`, an edit to one division says nothing of the other."""
    if isinstance(answered, ast.stmt) or isinstance(getattr(site, "ctx", None), ast.Store):
        return True
    return answered is site or answered in code.ancestors(site) or site in code.ancestors(answered)
