"""The one place where an edit that rests on an assumption becomes a review."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import replace

from migrate.facts import Basis
from migrate.rewrite.code import Code
from migrate.rewrite.rule import Proposed, Status
from migrate.sources.source import Source

BECAUSE = "that rests on a method of an unknown object being the project's method of that name"


def without_assumed_edits(
    proposed: list[Proposed],
    files: Mapping[Source, Code],
    propose_without_guesses: Callable[[list[Source]], list[Proposed]],
) -> list[Proposed]:
    """An edit near an assumed fact stands if it is right either way, or is also made when nothing is guessed."""
    doubtful = {each for each in proposed if _is_doubtful(files[each.source], each)}
    if doubtful:
        again = propose_without_guesses(list(dict.fromkeys(each.source for each in proposed if each in doubtful)))
        certain = {_what(each) for each in again if each.proposal.status is Status.FIXED}
        doubtful = {each for each in doubtful if _what(each) not in certain}
    ties = {tie for each in doubtful for tie in each.proposal.ties}
    return [
        replace(each, proposal=each.proposal.held_back(BECAUSE))
        if each in doubtful or not ties.isdisjoint(each.proposal.ties)
        else each
        for each in proposed
    ]


def _is_doubtful(code: Code, proposed: Proposed) -> bool:
    proposal = proposed.proposal
    if proposal.status is not Status.FIXED or proposal.is_right_either_way or not code.facts.has_assumptions:
        return False
    around = (node for node in (proposal.node, *code.ancestors(proposal.node)) if isinstance(node, ast.stmt))
    return any(code.facts.basis(node) is Basis.ASSUMED for node in ast.walk(next(around, proposal.node)))


def _what(proposed: Proposed) -> object:
    return proposed.rule, proposed.proposal.node, proposed.proposal.edits
