"""Carry the migration of a file's original over to the file as it is now."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from migrate.project.past import Past
from migrate.project.record import Entry, OpenReview
from migrate.project.store import name_of
from migrate.rewrite.outcome import Change, Finding
from migrate.rewrite.rule import Status
from migrate.sources.merging import Conflict, merged
from migrate.sources.versions import Version
from migrate.workflow import reviews

CONFLICT_FINDING = "merge-conflict"


@dataclass(frozen=True)
class Carried:
    change: Change | None
    findings: Sequence[Finding]
    entry: Entry


@dataclass
class Migrated:
    """One file's `original`, and the `result` and `findings` that it has just been given."""

    path: Path
    original: bytes
    result: bytes
    findings: Sequence[Finding]
    about: Entry  # how it was read

    def for_the_first_time(self) -> Carried:
        change = Change(self.path, self.original, self.result) if self.original != self.result else None
        return Carried(change, self.findings, self._entry(self._reviews()))

    def merged_into_the_present(self, past: Past, others: Sequence[OpenReview]) -> Carried:
        """`others` are reviews from elsewhere that stay open."""
        earlier, now = past.entries[self.path], past.now(self.path)
        present = Version(self.path, now)
        fixes = [f for f in self._of(Status.FIXED) if self._line(f) not in earlier.edits.get(f.rule, ())]
        try:
            content = now if name_of(self.result) == earlier.result else self._merged(past)
        except Conflict as conflict:
            return self._left_as_it_is(earlier, present, fixes, str(conflict))
        future = present if content == now else Version(self.path, content)
        still_open = reviews.still_open([*self._reviews(), *others], future)
        findings = [
            *(self._moved(finding, present) for finding in fixes if content != now),
            *self._undecided(present),
            *(reviews.as_finding(each, self.path, present, future.moved(each.line, present)[0]) for each in still_open),
        ]
        return Carried(Change(self.path, now, content) if content != now else None, findings, self._entry(still_open))

    def _merged(self, past: Past) -> bytes:
        base = past.result(self.path)
        if base is None:
            raise Conflict("what the last apply wrote is neither kept here nor in git's history")
        return merged(self.path, base, past.now(self.path), self.result)

    def _left_as_it_is(self, earlier: Entry, present: Version, fixes: Sequence[Finding], why: str) -> Carried:
        """The edits of a file can depend on each other, so none is made."""
        opened = []
        for fix in fixes:
            wanted = self._after.statement(self._before.moved(self._line(fix), self._after)[0])
            line = self._before.moved(self._line(fix), present)[0]
            if not present.find(wanted, line):
                message = (
                    f"{fix.rule} has a new edit here ({fix.message}). No edit was made to this file, because {why}"
                )
                opened.append(OpenReview(CONFLICT_FINDING, line, present.statement(line), message, wanted))
        if not fixes:
            message = f"edits to this file were to be taken back, and were not, because {why}"
            opened.append(OpenReview(CONFLICT_FINDING, 1, present.statement(1), message))
        kept = [review for review in earlier.reviews if review.rule != CONFLICT_FINDING]
        still_open = reviews.still_open(dict.fromkeys([*kept, *self._reviews(), *opened]), present)
        findings = [reviews.as_finding(each, self.path, present, each.line) for each in still_open]
        findings += self._undecided(present)
        return Carried(
            None, findings, replace(self.about, result=earlier.result, edits=earlier.edits, reviews=still_open)
        )

    def _entry(self, still_open: Sequence[OpenReview]) -> Entry:
        edits = defaultdict(set)
        for finding in self._of(Status.FIXED):
            edits[finding.rule].add(self._line(finding))
        by_rule = {rule: sorted(lines) for rule, lines in sorted(edits.items())}
        return replace(self.about, result=name_of(self.result), edits=by_rule, reviews=still_open)

    def _undecided(self, present: Version) -> list[Finding]:
        """A person who has changed the statement has decided."""
        lines = {each: self._before.moved(self._line(each), self._after)[0] for each in self._of(Status.UNDECIDED)}
        statements = {
            each: (self._after.statement(line), self._before.statement(self._line(each)))
            for each, line in lines.items()
        }
        return [self._moved(each, present) for each in lines if any(present.find(text, 1) for text in statements[each])]

    def _reviews(self) -> list[OpenReview]:
        found = self._of(Status.REVIEW)
        return [
            reviews.opened(each, self._after, self._before.moved(self._line(each), self._after)[0]) for each in found
        ]

    def _moved(self, finding: Finding, present: Version) -> Finding:
        line, is_unchanged = self._before.moved(self._line(finding), present)
        at = present.place(line)
        column = finding.column if is_unchanged and at.text == finding.source_line else at.column
        place = {"line": at.line, "column": column, "cell": at.cell}
        return replace(finding, **place, source_line=at.text, original_line=finding.source_line)  # type: ignore[arg-type]

    def _of(self, status: Status) -> list[Finding]:
        return [finding for finding in self.findings if finding.status is status]

    def _line(self, finding: Finding) -> int:
        return self._before.line_at(finding.cell, finding.line)

    @cached_property
    def _before(self) -> Version:
        return Version(self.path, self.original)

    @cached_property
    def _after(self) -> Version:
        return self._before if self.result == self.original else Version(self.path, self.result)
