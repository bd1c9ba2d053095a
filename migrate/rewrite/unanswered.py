"""Report each difference that a run relied on and that no codemod answered, so that none passes in silence."""

import ast
from collections.abc import Sequence

from migrate.rewrite.code import Code
from migrate.rewrite.proposals import is_ignored
from migrate.rewrite.rule import Proposal, Proposed, Rule, Status, review
from migrate.sources.source import Source


def unanswered(files: dict[Source, Code], rules: Sequence[Rule], proposed: Sequence[Proposed]) -> list[Proposed]:
    by_name = {rule.name: rule for rule in rules if not rule.judges_the_run}
    spoken = [(files[p.source], p.rule, p.proposal) for p in proposed if p.proposal.status is not Status.NOTE]
    # The cure for one difference can be another rule's edit, so any finding in the statement answers it.
    statements: set[ast.AST] = {code.statement(proposal.node) for code, _, proposal in spoken}
    statements |= {node for code, _, proposal in spoken for node in _also_edited(code, proposal)}
    anywhere = {rule for _, rule, _ in spoken if rule.cures_elsewhere}
    found = []
    for code in files.values():
        for node in filter(code.facts.ran, code.source.nodes):
            for name in sorted(code.facts.differences(node) & by_name.keys()):
                rule = by_name[name]
                if rule not in anywhere and code.statement(node) not in statements and not is_ignored(code, rule, node):
                    first_sentence = rule.why.partition(". ")[0].rstrip(".")
                    what = "; ".join(code.facts.details(node, name)) or first_sentence
                    message = f"the run relied on this, and no edit is sure to keep it: {what}"
                    found.append(Proposed(code.source, rule, review(node, message)))
    return found


def _also_edited(code: Code, proposal: Proposal) -> list[ast.stmt]:
    """The statements beside its own that a proposal takes in, as when it puts several under one header."""
    starts = [edit.span.start for edit in proposal.edits if edit.source is code.source]
    block = code.edit.block_of(code.statement(proposal.node))
    return [statement for statement in block if code.source.span(statement).start in starts]
