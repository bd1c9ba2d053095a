"""Report each difference that a run relied on and that no codemod answered, so that none passes in silence."""

import ast
from collections.abc import Iterator, Sequence

from migrate.rewrite.code import Code
from migrate.rewrite.proposals import is_ignored
from migrate.rewrite.rule import Proposal, Rule, Status, review

Proposed = tuple[Code, Rule, Proposal]


def unanswered(files: Sequence[Code], rules: Sequence[Rule], proposed: Sequence[Proposed]) -> Iterator[Proposed]:
    by_name = {rule.name: rule for rule in rules if not rule.judges_the_run}
    spoken = [(code, rule, proposal) for code, rule, proposal in proposed if proposal.status is not Status.NOTE]
    # The cure for one difference can be another rule's edit, so any finding in the statement answers it.
    statements: set[ast.AST] = {code.statement(proposal.node) for code, _, proposal in spoken}
    statements |= {node for code, _, proposal in spoken for node in _also_edited(code, proposal)}
    anywhere = {rule for _, rule, _ in spoken if rule.cures_elsewhere}
    for code in files:
        for node in code.source.nodes:
            for name in sorted(code.facts.differences(node) & by_name.keys()):
                rule = by_name[name]
                if rule not in anywhere and code.statement(node) not in statements and not is_ignored(code, rule, node):
                    first_sentence = rule.why.partition(". ")[0].rstrip(".")
                    yield (
                        code,
                        rule,
                        review(node, f"the run relied on this, and no edit is sure to keep it: {first_sentence}"),
                    )


def _also_edited(code: Code, proposal: Proposal) -> list[ast.stmt]:
    """The statements beside its own that a proposal takes in, as when it puts several under one header."""
    starts = [edit.span.start for edit in proposal.edits if edit.source is code.source]
    block = code.edit.block_of(code.statement(proposal.node))
    return [statement for statement in block if code.source.span(statement).start in starts]
