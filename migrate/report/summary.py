"""The end of a report, which fits one screen: counts by rule, the totals, and the next command."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from migrate.report.columns import cut
from migrate.report.next_step import Step
from migrate.report.reference import OWN_FINDINGS
from migrate.report.self_check import reservation, self_check_lines
from migrate.report.text import counted, keeps_a_bug, plain
from migrate.rewrite.rule import Rule, Status
from migrate.workflow.migration import Migration

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict

ROWS, COLUMNS = 23, 80  # the prompt takes the 24th row
VERDICTS = {
    "equivalent": "Verified: the old and the new results are equivalent",
    "different": "Not verified: the old and the new results differ",
    "noisy": "Not verified: the program is too noisy to compare",
    "not-compared": "Not verified: the old and the new code could not be compared",
}


class Group(NamedTuple):
    title: str
    colour: str
    counts: Counter[str]


def summary(
    migration: Migration, rules: Sequence[Rule], written: bool, verdict: Verdict | None, step: Step
) -> list[str]:
    ending = [
        *(click.style(line, bold=True) for line in textwrap.wrap(_totals(migration, written), COLUMNS)),
        *_undecided_lines(migration),
        *_run_lines(migration),
        *_result_lines(migration, written),
        *_verdict_lines(verdict),
        "",
        *textwrap.wrap(step.advice, COLUMNS, break_on_hyphens=False),
        *[f"  {click.style(step.command, bold=True)}"] * bool(step.command),
    ]
    about = {rule.name: rule.summary for rule in (*rules, *OWN_FINDINGS)}
    tables = list(_tables(_groups(migration, written), about, ROWS - 1 - sum(map(_height, ending))))
    return [*tables, *[""] * bool(tables), *ending]


def _groups(migration: Migration, written: bool) -> list[Group]:
    """The most important first."""
    reviews = Counter(finding.rule for finding in migration.findings if finding.status is Status.REVIEW)
    bugs = Counter(finding.rule for finding in migration.findings if keeps_a_bug(finding))
    optional = Counter(finding.rule for finding in migration.findings if finding.modernises)
    others = Counter(finding.rule for finding in migration.findings if finding.status is Status.FIXED) - bugs - optional
    ending = ":" if written else " to make:"
    groups = [
        Group("To review, listed above:", "yellow", reviews),
        Group("Edits that keep what may be an old bug, listed above:", "yellow", bugs),
        Group(("Other needed edits" if bugs else "Needed edits") + ending, "green", others),
        Group("Modernising edits, which --minimal leaves out:", "green", optional),
    ]
    return [group for group in groups if group.counts]


def _tables(groups: Sequence[Group], about: dict[str, str], rows: int) -> Iterator[str]:
    """A rule has a row with its description if all still fits. Else rules share rows, and the last groups give way."""
    width = max((len(rule) for group in groups for rule in group.counts), default=0)
    for position, group in enumerate(groups):
        later = groups[position + 1 :]
        lines = [
            cut(f"{count:5}  {rule:{width}}  {about.get(rule, '')}", COLUMNS).rstrip()
            for rule, count in group.counts.most_common()
        ]
        if 1 + len(lines) + sum(1 + len(_packed(each.counts, ROWS)) for each in later) > rows:
            lines = _packed(group.counts, max(1, rows - 1 - 2 * len(later)))
        yield click.style(group.title, fg=group.colour, bold=True)
        yield from lines
        rows -= 1 + len(lines)


def _packed(counts: Counter[str], rows: int) -> list[str]:
    ranked = counts.most_common()
    for named in range(len(ranked), -1, -1):
        items = [f"{count} {rule}" for rule, count in ranked[:named]]
        if rest := ranked[named:]:
            items.append(f"{sum(count for _, count in rest)} of {counted(len(rest), 'other rule')}")
        unbroken = ", ".join(item.replace(" ", "\0") for item in items)
        lines = textwrap.wrap(unbroken, COLUMNS - 4, break_on_hyphens=False)
        if len(lines) <= rows:
            break
    return ["    " + line.replace("\0", " ") for line in lines]


def _totals(migration: Migration, written: bool) -> str:
    files = counted(migration.files_read, "file")
    if migration.changes:
        edits = counted(migration.count(Status.FIXED), "edit")
        parts = [f"{'Made' if written else 'Would make'} {edits} in {len(migration.changes)} of {files}"]
    else:
        parts = [
            f"Nothing was changed in {files}" if written and migration.problems else f"Nothing to change in {files}"
        ]
    if reviews := migration.count(Status.REVIEW):
        parts.append(f"{reviews} to review")
    if migration.problems:
        parts.append(counted(len(migration.problems), "error"))
    if failed := sum(run.failed for run in migration.runs):
        parts.append(f"{counted(failed, 'run')} failed")
    return "; ".join(parts) + "."


def _undecided_lines(migration: Migration) -> Iterator[str]:
    if count := migration.count(Status.UNDECIDED):
        yield f"{counted(count, 'place')} undecided. `check --undecided` lists them, and"
        yield "`apply --run COMMAND` settles those that the command reaches."


def _run_lines(migration: Migration) -> Iterator[str]:
    if migration.unreached is not None and (fixes := migration.count(Status.FIXED)):
        from_run = sum(finding.from_run for finding in migration.findings if finding.status is Status.FIXED)
        yield f"{fixes - from_run} of the edits rest on the source, and {from_run} on the run."
    if migration.unreached:
        names = plain(", ".join(map(migration.shown, migration.unreached)))
        yield cut(f"No run reached {counted(len(migration.unreached), 'file')} using torch: {names}", COLUMNS)
    if functions := [
        each.name for each in migration.unreached_functions if each.path not in (migration.unreached or ())
    ]:
        yield cut(
            plain(
                f"No run reached {counted(len(functions), 'function')} in the files that ran: {', '.join(functions)}"
            ),
            COLUMNS,
        )


def _result_lines(migration: Migration, written: bool) -> Iterator[str]:
    if not migration.results:
        return
    is_real = written or not migration.changes
    if failed := next((run for run in migration.results if run.failed), None):
        start = "The project does not run yet" if is_real else "The project would not run yet"
        text = cut(plain(f"{start}: `{failed.command}`"), COLUMNS - len(" fails.")) + " fails."
    else:
        stopped = any(run.ending != "finished" for run in migration.results)
        extent = "as far as the limit let it" if stopped else "to its end"
        text = f"The project {'runs now' if is_real else 'would run'}: on plain torch, each command ran {extent}."
    yield click.style(text, fg="red" if failed else "green")


def _verdict_lines(verdict: Verdict | None) -> Iterator[str]:
    if verdict is not None:
        hazards = f", with {counted(len(verdict.hazards), 'hazard')}" * bool(verdict.hazards)
        if doubt := reservation(verdict.self_check):
            yield from self_check_lines(verdict.self_check)
        yield click.style(f"{VERDICTS[verdict.result]}{hazards}{doubt}.", fg="red" if verdict.exit_code else "green")


def _height(line: str) -> int:
    """At most: any character outside ASCII may be a wide one."""
    return math.ceil(sum(2 - character.isascii() for character in click.unstyle(line)) / COLUMNS) or 1
