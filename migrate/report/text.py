"""The findings of a migration, one by one, for people."""

import re
from collections.abc import Iterator

import click

from migrate.migration import Migration
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Status

COLOURS = {Status.FIXED: "green", Status.REVIEW: "yellow", Status.NOTE: "cyan"}
LONGEST_SOURCE_LINE = 200
LONGEST_ERROR = 20  # lines
ENDINGS = {
    "finished": "ran to its end.",
    "step-limit": "was stopped at the step limit.",
    "timed-out": "was stopped at the time limit.",
    "failed": "failed; only what it did up to this error was used:",
}


def plain(text: str) -> str:
    """Users' text, without the control characters that a terminal would obey."""
    return re.sub("[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + "s" * (number != 1)


def line_of(cell: int | None, line: int) -> str:
    return f"cell {cell}:{line}" if cell else str(line)


def version_lines(migration: Migration) -> Iterator[str]:
    """How the release was chosen, where the user did not name it."""
    detection = migration.detection
    if detection.release is None and not detection.doubt:
        yield "No sign of PyTorch 0.3 or 0.4, so nothing that depends on the version changes. --from names one."
    elif detection.evidence:
        yield (
            f"Written for PyTorch {detection.release.value}:"
            if detection.release
            else "The PyTorch version is unclear:"
        )
        for found in detection.evidence:
            yield plain(
                f"  {migration.shown(found.path)}:{line_of(found.cell, found.line)}: {found.text} ({found.sign})"
            )


def run_lines(migration: Migration) -> Iterator[str]:
    for run in migration.runs:
        yield plain(f"`{run.command}` {ENDINGS[run.ending]}")
        yield from ("    " + plain(line) for line in run.error.splitlines()[-LONGEST_ERROR:])


def finding_lines(migration: Migration, finding: Finding, written: bool) -> Iterator[str]:
    label = "fix" if finding.status is Status.FIXED and not written else finding.status.value
    line = line_of(finding.cell, finding.line)
    where = click.style(plain(f"{migration.shown(finding.path)}:{line}:{finding.column}:"), bold=True)
    yield f"{where} {click.style(label, fg=COLOURS[finding.status])} [{finding.rule}] {plain(finding.message)}"
    if finding.source_line and finding.status is not Status.NOTE:
        yield "    " + plain(finding.source_line.strip()[:LONGEST_SOURCE_LINE])
    if finding.evidence:
        yield f"    {click.style('evidence:', dim=True)} {plain(finding.evidence)}"
    if finding.likely_edit:
        yield f"    {click.style('likely:', dim=True)} {plain(finding.likely_edit)}"


def keeps_a_bug(finding: Finding) -> bool:
    return finding.status is Status.FIXED and " a bug" in finding.message


def details(migration: Migration, written: bool, every_fix: bool) -> Iterator[str]:
    """What stands above the summary. What needs a person comes last, nearest to the screen."""
    yield from version_lines(migration)
    yield from run_lines(migration)
    for status in (Status.FIXED, Status.NOTE, Status.REVIEW):
        for finding in migration.findings:
            # An edit that keeps an old bug is worth reading even when the others are only counted.
            if finding.status is status and (every_fix or status is not Status.FIXED or keeps_a_bug(finding)):
                yield from finding_lines(migration, finding, written)
    for problem in migration.problems:
        where = click.style(plain(f"{migration.shown(problem.path)}:{problem.line}:"), bold=True)
        yield f"{where} {click.style('error', fg='red')} {plain(problem.message)}"
