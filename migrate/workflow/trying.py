"""Run what a migration would write, take back an edit that breaks it, and report what still fails."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from migrate.rewrite.findings import PYTHON_2_SYNTAX
from migrate.rewrite.outcome import Finding, Hold
from migrate.rewrite.rule import Status
from migrate.sources.versions import Version
from migrate.trace import FileTrace
from migrate.workflow.attempt import Attempt, Line
from migrate.workflow.migration import Migration
from migrate.workflow.missing_imports import missing_imports
from migrate.workflow.reviews import opened
from migrate.workflow.runs import FAILURE_FINDING

DEVICE_RULE = "hard-coded-cuda"
MOST_SUSPECTS = 6  # for one failure; each costs a run
LEAST_SECONDS, MOST_RUNS = 120, 3  # the search ends once it has taken this long, and as long as so many runs
_NO_GPU = re.compile(r"not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|cuda\.is_available\(\) is False")
_LONGEST_ERROR = 300

Migrate = Callable[[Sequence[Hold]], Migration]  # without the edits that are held


def tried(migrate: Migrate, traces: Mapping[Path, FileTrace], files: Sequence[Path]) -> Migration:
    migration, started = migrate([]), time.monotonic()
    attempt = Attempt(migration)
    deadline = time.monotonic() + max(LEAST_SECONDS, MOST_RUNS * (time.monotonic() - started))
    held: list[Hold] = []
    while attempt.is_broken and not _NO_GPU.search(attempt.runs[-1].error):
        for hold in _suspects(attempt):
            if time.monotonic() < deadline and (other := Attempt(migrate([*held, hold]))).got_further_than(attempt):
                attempt, held = other, [*held, hold]
                break
        else:
            break
    migration = attempt.migration
    migration.results = attempt.runs
    if attempt.is_broken and attempt.frames:
        _keep_open(_failure(attempt, traces), migration)
    for finding in list(missing_imports(attempt, files)):
        _keep_open(finding, migration)
    return migration


def _keep_open(finding: Finding, migration: Migration) -> None:
    migration.findings.append(finding)
    path = finding.path
    if finding.status is Status.REVIEW and migration.ledger and (entry := migration.ledger.entries.get(path)):
        change = next((each for each in migration.changes if each.path == path), None)
        before = Version(path, change.before if change else path.read_bytes())
        after = Version(path, change.after) if change else before
        review = opened(finding, after, before.moved(before.line_at(finding.cell, finding.line), after)[0])
        migration.ledger.entries[path] = replace(entry, reviews=[*entry.reviews, review])


def _suspects(attempt: Attempt) -> list[Hold]:
    """The edits on the way to the error, then those that ran last."""
    run = attempt.runs[-1]
    reason = f"`{run.command}` then failed with {run.outcome.error[:_LONGEST_ERROR]}"
    edits = _findings_at([*attempt.frames, *attempt.executed], attempt.migration, Status.FIXED)
    found = (Hold(each.path, each.rule, (each.original_line or each.source_line).strip(), reason) for _, each in edits)
    return [hold for hold in dict.fromkeys(found) if hold.rule != PYTHON_2_SYNTAX][:MOST_SUSPECTS]


def _findings_at(lines: Sequence[Line], migration: Migration, status: Status) -> Iterator[tuple[Line, Finding]]:
    by_line: dict[tuple[Path, int | None, int], list[Finding]] = {}
    for finding in migration.findings:
        if finding.status is status:
            by_line.setdefault((finding.path, finding.cell, finding.line), []).append(finding)
    return (
        (line, finding) for line in lines for finding in by_line.get((line.path, line.place.cell, line.place.line), ())
    )


def _failure(attempt: Attempt, traces: Mapping[Path, FileTrace]) -> Finding:
    run, (path, _, place) = attempt.runs[-1], attempt.frames[0]
    error = run.outcome.error[:_LONGEST_ERROR].rstrip(". ")
    if _NO_GPU.search(run.error):
        cause = f"It asks for a GPU, and this machine has none; the likely rule is {DEVICE_RULE}"
    else:
        cause = next(_likely_causes(attempt, traces), "No rule knows of a change here")
    message = f"`{run.command}` fails here on today's torch, with {error}. {cause}"
    column = len(place.text) - len(place.text.lstrip()) + 1
    return Finding(path, place.line, column, FAILURE_FINDING, Status.REVIEW, message, place.text, "", True, place.cell)


def _likely_causes(attempt: Attempt, traces: Mapping[Path, FileTrace]) -> Iterator[str]:
    """What was left undone at the line itself comes first, and then what was left undone on the way there."""
    migration, failing = attempt.migration, attempt.frames[0]

    def named(rule: str, line: Line) -> str:
        where = f", at {migration.shown(line.path)}:{line.place.line}" * (line != failing)
        return f"The likely rule is {rule}{where}"

    yield from (named(found.rule, line) for line, found in _findings_at([failing], migration, Status.REVIEW))
    edited = [found.rule for _, found in _findings_at([failing], migration, Status.FIXED)]
    # The trace counts the lines of the original.
    sites = traces[failing.path].sites if failing.path in traces.keys() - migration.originals.keys() else {}
    relied = {name for at, site in sites.items() if at.lineno == failing.number for name in site.differences}
    yield from (named(rule, failing) for rule in [*sorted(relied - set(edited)), *edited])
    on_the_way = _findings_at([*attempt.frames, *attempt.executed], migration, Status.REVIEW)
    yield from (named(found.rule, line) for line, found in on_the_way)
