"""The interface that codemods are written against."""

from migrate.rewrite.callsite import CallSite
from migrate.rewrite.code import Code, Project
from migrate.rewrite.edits import Edit
from migrate.rewrite.rule import ALWAYS, OLD, ONLY_0_3, ONLY_0_4, Answer, Proposal, Rule, fixed, fixed_if, note, review

__all__ = [
    "ALWAYS", "OLD", "ONLY_0_3", "ONLY_0_4", "Answer", "CallSite", "Code", "Edit", "Project", "Proposal", "Rule",
    "fixed", "fixed_if", "note", "review",
]  # fmt: skip
