"""The report for people."""

import re
from collections import Counter
from collections.abc import Iterator

import click

from migrate.migration import Migration
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Status

COLOURS = {Status.FIXED: "green", Status.REVIEW: "yellow", Status.NOTE: "cyan"}
LONGEST_SOURCE_LINE = 200
LONGEST_ERROR = 20  # lines
MOST_FILES_NAMED = 8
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
    if finding.likely_edit:
        yield f"    {click.style('likely:', dim=True)} {plain(finding.likely_edit)}"


def report(migration: Migration, written: bool, every_fix: bool) -> str:
    """What needs a person comes last, where it stays on the screen."""
    lines = [*version_lines(migration), *run_lines(migration)]
    for status in (Status.FIXED, Status.NOTE, Status.REVIEW):
        for finding in migration.findings:
            # An edit that keeps an old bug is worth reading even when the others are only counted.
            if finding.status is status and (every_fix or status is not Status.FIXED or " a bug" in finding.message):
                lines += finding_lines(migration, finding, written)
    for problem in migration.problems:
        where = click.style(plain(f"{migration.shown(problem.path)}:{problem.line}:"), bold=True)
        lines.append(f"{where} {click.style('error', fg='red')} {plain(problem.message)}")
    return "\n".join([*lines, *[""] * bool(lines), *summary(migration, written)])


def summary(migration: Migration, written: bool) -> Iterator[str]:
    fixes = Counter(finding.rule for finding in migration.findings if finding.status is Status.FIXED)
    for rule, count in fixes.most_common():
        yield f"{count:5}  {rule}"
    files = counted(migration.files_read, "file")
    if migration.changes:
        edits = counted(fixes.total(), "edit")
        parts = [f"{'Made' if written else 'Would make'} {edits} in {len(migration.changes)} of {files}"]
    else:
        parts = [f"Nothing to change in {files}"]
    if reviews := migration.count(Status.REVIEW):
        parts.append(f"{reviews} to review")
    if migration.problems:
        parts.append(counted(len(migration.problems), "error"))
    yield click.style("; ".join(parts) + ".", bold=True)
    if migration.unreached is not None:
        from_run = sum(finding.from_run for finding in migration.findings if finding.status is Status.FIXED)
        yield f"{fixes.total() - from_run} of the edits rest on the source, and {from_run} on the run."
    if migration.unreached:
        names = [plain(migration.shown(path)) for path in migration.unreached]
        more = f" and {len(names) - MOST_FILES_NAMED} more" if len(names) > MOST_FILES_NAMED else ""
        yield f"The run never reached these files that use torch: {', '.join(names[:MOST_FILES_NAMED])}{more}."
