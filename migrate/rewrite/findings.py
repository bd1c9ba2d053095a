"""Turn proposals into findings at the lines that the user wrote."""

import difflib
from pathlib import Path

from migrate.rewrite.outcome import Finding
from migrate.rewrite.proposals import likely_edit
from migrate.rewrite.rule import Proposal, Rule, Status
from migrate.sources.source import Source


def finding_of(original: Source, now: Source, rule: Rule, proposal: Proposal, *, autojunk: bool = False) -> Finding:
    """`autojunk` is difflib's: quicker on long files with many equal lines, and less exact."""
    line, column = now.position(now.span(proposal.node).start)
    if now is not original:
        line = _line_before_edits(original, now, line, autojunk)
        column = len(original.line(line)) - len(original.line(line).lstrip()) + 1
    offered = likely_edit(proposal) if proposal.status is Status.REVIEW else None
    where = original.path, line, column
    return Finding(*where, rule.name, proposal.status, proposal.message, original.line(line), offered or "")


def _line_before_edits(original: Source, now: Source, line: int, autojunk: bool) -> int:
    matcher = difflib.SequenceMatcher(None, original.data.splitlines(), now.data.splitlines(), autojunk=autojunk)
    _, start, end, new_start, _ = next(block for block in matcher.get_opcodes() if line <= block[4])
    return max(1, min(start + line - new_start, end))


def tidy(findings: list[Finding], refused: set[Path]) -> list[Finding]:
    """In order, each note once, one review by a rule of a line, and no claim of a fix in a file that was left alone."""
    kept: dict[object, Finding] = {}
    for finding in sorted(findings):
        if finding.status is not Status.FIXED or finding.path not in refused:
            alike = {
                Status.NOTE: (finding.rule, finding.message),
                Status.REVIEW: (finding.rule, finding.path, finding.line),
            }
            kept.setdefault(alike.get(finding.status, finding), finding)
    return list(kept.values())
