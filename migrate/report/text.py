"""The findings of a migration, one by one, for people."""

import re
from collections.abc import Iterator
from itertools import groupby

import click

from migrate.report.outside import outside_lines
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Status
from migrate.workflow.migration import Migration
from migrate.workflow.runs import Run

COLOURS = {Status.FIXED: "green", Status.REVIEW: "yellow", Status.NOTE: "cyan", Status.UNDECIDED: "blue"}
LONGEST_SOURCE_LINE = 200
LONGEST_ERROR = 20  # lines
MOST_LISTED = 12
ENDINGS = {
    "finished": "ran to its end",
    "step-limit": "was stopped at the step limit",
    "timed-out": "was stopped at the time limit",
}
DEVICES = {"simulated": "a simulated GPU", "cpu": "the CPU"}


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


def old_ending(run: Run) -> str:
    if run.failed:
        return f"failed with {run.outcome.ended}; only what it did up to this error was used:"
    places = " and ".join(DEVICES[device] for device in run.devices) if "simulated" in run.devices else ""
    return _ending(run) + f", on {places}" * bool(places) + "."


def new_ending(run: Run) -> str:
    return f"failed with {run.outcome.ended}:" if run.failed else f"{_ending(run)}."


def _ending(run: Run) -> str:
    loops = len({place for _, place in run.outcome.cuts})
    return ENDINGS[run.ending] + f" with {counted(loops, 'loop')} cut short" * bool(loops)


def told_runs(migration: Migration) -> Iterator[tuple[Run, str]]:
    """Each run, and what is said after its command."""
    yield from ((run, old_ending(run)) for run in migration.runs)
    yield from ((run, f"on the migrated code and plain torch {new_ending(run)}") for run in migration.results)


def run_lines(migration: Migration) -> Iterator[str]:
    shown = set()
    for run, ending in told_runs(migration):
        yield plain(f"`{run.command}` {ending}")
        failure = run.outcome.error, tuple(frame.file for frame in run.outcome.frames)
        lines = [run.outcome.error] if run.failed and run.outcome.frames and failure in shown else last_output(run)
        yield from ("    " + plain(line) for line in lines)
        shown.add(failure)
    yield from map(plain, _advice_on_limits(migration))
    yield from map(plain, outside_lines([str(path) for path in migration.outside], migration.limits.is_confined))
    yield from map(plain, _unreached_lines(migration))


def last_output(run: Run) -> list[str]:
    """Of a run that failed."""
    streams = (run.outcome.stdout, run.outcome.stderr) if run.failed else ()
    return [line for stream in streams for line in stream.splitlines()[-LONGEST_ERROR:]]


def _advice_on_limits(migration: Migration) -> Iterator[str]:
    for earlier, run in zip([None, *migration.runs], migration.runs, strict=False):
        if run.failed and earlier and earlier.ending in ("step-limit", "timed-out"):
            yield f"`{earlier.command}` was stopped before it could save anything at its end. --quick reaches the end."
        elif run.failed and run.outcome.cuts:
            yield f"--quick cut the loop at {run.outcome.cuts[-1][1]}. If that is the cause, use --max-steps."


def _unreached_lines(migration: Migration) -> Iterator[str]:
    """The summary names the files that were never loaded."""
    functions = [each for each in migration.unreached_functions if each.path not in (migration.unreached or ())]
    if functions:
        yield "No run reached these functions, so only their source was used:"
    by_file = [(path, [each.name for each in some]) for path, some in groupby(functions, lambda each: each.path)]
    for path, names in by_file[:MOST_LISTED]:
        more = f" and {len(names) - MOST_LISTED} more" * (len(names) > MOST_LISTED)
        yield f"    {migration.shown(path)}: {', '.join(names[:MOST_LISTED])}{more}"
    if by_file[MOST_LISTED:]:
        yield f"    and those of {counted(len(by_file) - MOST_LISTED, 'more file')}, which --format json lists"


def finding_lines(migration: Migration, finding: Finding, written: bool) -> Iterator[str]:
    label = "fix" if finding.status is Status.FIXED and not written else finding.status.value
    label += " (modernising)" * finding.modernises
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


def details(migration: Migration, written: bool, every_fix: bool, undecided: bool = False) -> Iterator[str]:
    """What stands above the summary. What needs a person comes last, nearest to the screen."""
    yield from version_lines(migration)
    yield from run_lines(migration)
    for place in migration.undecided if undecided else ():
        yield from finding_lines(migration, place, written)
    for status in (Status.FIXED, Status.NOTE, Status.REVIEW):
        for finding in migration.findings:
            # An edit that keeps an old bug is worth reading even when the others are only counted.
            if finding.status is status and (every_fix or status is not Status.FIXED or keeps_a_bug(finding)):
                yield from finding_lines(migration, finding, written)
    for problem in migration.problems:
        where = click.style(plain(f"{migration.shown(problem.path)}:{problem.line}:"), bold=True)
        yield f"{where} {click.style('error', fg='red')} {plain(problem.message)}"
