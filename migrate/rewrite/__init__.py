"""The interface that codemods are written against, with `operation`, `python2` and `usage` beside it."""

from migrate.release import Release
from migrate.rewrite.callsite import CallSite
from migrate.rewrite.code import Code, Project
from migrate.rewrite.edits import Edit
from migrate.rewrite.proposals import is_ignored
from migrate.rewrite.punctuation import end_of_last_line
from migrate.rewrite.restructure import restructure
from migrate.rewrite.rule import (
    ALWAYS,
    OLD,
    ONLY_0_3,
    ONLY_0_4,
    Answer,
    Proposal,
    Rule,
    fixed,
    fixed_if,
    note,
    review,
    undecided,
)
from migrate.sources.exports import may_be_used_in_text, takes
from migrate.sources.source import Source, Span
from migrate.sources.syntax import ASYNC_STAND_IN

__all__ = [
    "ALWAYS", "ASYNC_STAND_IN", "OLD", "ONLY_0_3", "ONLY_0_4", "Answer", "CallSite", "Code", "Edit", "Project",
    "Proposal", "Release", "Rule", "Source", "Span", "end_of_last_line", "fixed", "fixed_if", "is_ignored",
    "may_be_used_in_text", "note", "restructure", "review", "takes", "undecided",
]  # fmt: skip
