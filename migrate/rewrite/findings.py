"""Turn proposals into findings at the places where the user wrote them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Composition
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Proposal, Proposed, Status
from migrate.sources.source import Source, Span

PYTHON_2_SYNTAX = "python2-syntax"  # the rule for what was converted as the file was read
LONGEST_LIKELY_EDIT = 160


def finding_of(draft: Draft, proposed: Proposed, evidence: str) -> Finding:
    proposal = proposed.proposal
    offered = _likely_edit(proposal) if proposal.status is Status.REVIEW else ""
    place = draft.original.origin.place(*draft.place(proposal.node))
    what = proposed.rule.name, proposal.status, proposal.message, place.text, offered
    found = Finding(draft.original.path, place.line, place.column, *what, proposed.from_run, place.cell, evidence)
    modernises = proposed.rule.modernises or proposal.is_optional
    return replace(found, modernises=modernises and proposal.status is Status.FIXED)


def conversions(source: Source) -> Iterator[Finding]:
    for line in source.origin.converted_lines:
        text = source.line(line)
        at = source.origin.place(line, len(text) - len(text.lstrip()) + 1)
        message = "this is Python 2's syntax"
        yield Finding(source.path, at.line, at.column, PYTHON_2_SYNTAX, Status.FIXED, message, at.text, cell=at.cell)


def _likely_edit(proposal: Proposal) -> str:
    """What the edits of a `review` would make of its expression or statement, on one line."""
    if not proposal.edits:
        return ""
    source = proposal.edits[0].source
    edits = [edit for edit in proposal.edits if edit.source is source]
    spans = [source.span(proposal.node), *(edit.span for edit in edits)]
    whole = Span(min(span.start for span in spans), max(span.end for span in spans))
    text = " ".join(Composition(source, edits).text(whole).split())
    return text if len(text) <= LONGEST_LIKELY_EDIT else ""


def tidy(findings: Iterable[Finding]) -> list[Finding]:
    """In order, each note once, and one review by a rule of a line."""
    kept: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda f: (f.path, f.cell or 0, f.line, f.column, f.rule, f.status, f.message)):
        line = finding.rule, finding.path, finding.cell, finding.line
        alike = {
            Status.NOTE: (finding.rule, finding.message),
            Status.REVIEW: line,
            Status.UNDECIDED: (*line, finding.status),
            Status.FIXED: (*line, finding.column, finding.message),
        }
        kept.setdefault(alike[finding.status], finding)
    return list(kept.values())
