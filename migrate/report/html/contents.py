"""What is on the page, and in which order."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from pathlib import Path

from migrate.harness.verdict import Result, Verdict
from migrate.report.html import remarks
from migrate.report.html.cells import cells_of
from migrate.report.html.listing import Listing, Row
from migrate.report.html.remarks import Kind, Remark, Spot, Spots, tally
from migrate.report.reference import OWN_FINDINGS
from migrate.report.text import told_runs
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Rule
from migrate.workflow.migration import Migration

NEEDS_ATTENTION = (Kind.ERROR, Kind.REVIEW, Kind.HAZARD, Kind.KEPT_BUG)


class Contents:
    def __init__(self, migration: Migration | None, verdict: Verdict | None, rules: Sequence[Rule]) -> None:
        self.spots = Spots(verdict.files if verdict else {})
        self.remarks = [
            *(remarks.of_migration(migration) if migration else ()),
            *(remarks.of_verdict(verdict, self.spots) if verdict else ()),
        ]
        self.rules = {rule.name: rule for rule in (*rules, *OWN_FINDINGS)}
        by_rule, by_kind = (tally(self.remarks, attrgetter(name)) for name in ("rule", "kind"))
        self.rule_counts = [(name, count) for name, count in by_rule.most_common() if name]
        self.kind_counts = {kind: by_kind[kind] for kind in Kind if kind in by_kind}
        self.runs = list(told_runs(migration)) if migration else []
        self.failed_runs = [(run, ending) for run, ending in self.runs if run.failed]
        comparisons = verdict.comparisons if verdict else ()
        self.unsettled = [comparison for comparison in comparisons if comparison.result is not Result.EQUIVALENT]
        self._files = verdict.files if verdict else {}
        self._remarks_by_path = _by_path(self.remarks)
        self._versions = _versions(migration, self._files)
        self._listings = {path: self._listing(path) for path in self._versions.keys() | self._remarks_by_path.keys()}
        self.listings = sorted(
            self._listings.values(), key=lambda listing: (listing.urgency, not listing.is_changed, listing.path)
        )

    def of_kind(self, kind: Kind) -> list[Remark]:
        return [remark for remark in self.remarks if remark.kind is kind]

    @property
    def attention(self) -> dict[tuple[Kind, str], list[Remark]]:
        """By rule, since one decision often settles all its places."""
        groups = defaultdict(list)
        for kind in NEEDS_ATTENTION:
            for remark in self.of_kind(kind):
                groups[kind, remark.rule].append(remark)
        return groups

    @property
    def attention_count(self) -> int:
        remarks = sum(self.kind_counts.get(kind, 0) for kind in NEEDS_ATTENTION)
        return len(self.unsettled) + len(self.failed_runs) + remarks

    @property
    def not_run(self) -> dict[str, list[Remark]]:
        return _by_path(self.of_kind(Kind.NOT_RUN))

    def row_at(self, spot: Spot) -> Row | None:
        if spot.path not in self._listings:
            self._listings[spot.path] = self._listing(spot.path)
        return self._listings[spot.path].row_at(spot)

    def _listing(self, path: str) -> Listing:
        unchanged = self._files.get("after", {}).get(path, b"")
        before, after = self._versions.get(path, (unchanged, unchanged))
        return Listing(path, before, after, self._remarks_by_path.get(path, ()))


def _by_path(found: Sequence[Remark]) -> dict[str, list[Remark]]:
    grouped = defaultdict(list)
    for remark in found:
        grouped[remark.spot.path].append(remark)
    return dict(grouped)


def _versions(migration: Migration | None, files: Mapping[str, Mapping[str, bytes]]) -> dict[str, tuple[bytes, bytes]]:
    """Before and after, of each file that changed or has a finding."""
    if migration is None:
        old, new = files.get("before", {}), files.get("after", {})
        return {
            path: (old.get(path, b""), new.get(path, b"")) for path in {*old, *new} if old.get(path) != new.get(path)
        }
    versions = {change.path: (change.before, change.after) for change in migration.changes}
    for path in {finding.path for finding in migration.findings} - versions.keys():
        versions[path] = (content := _as_analysed(path, migration.findings), content)
    return {migration.shown(path): pair for path, pair in versions.items()}


def _as_analysed(path: Path, findings: Sequence[Finding]) -> bytes:
    """Nothing if the file is not what the findings speak of, as when the code came from stdin."""
    try:
        raw = path.read_bytes()
    except OSError:
        return b""
    lines = {(cell.number, n): text for cell in cells_of(path.name, raw) for n, text in enumerate(cell.lines, 1)}
    quoted = [(f.source_line, lines.get((f.cell, f.line), "")) for f in findings if f.path == path and f.source_line]
    # In ASCII, since the page may decode other bytes in another way.
    same = all(
        one.encode("ascii", "ignore").split() == other.encode("ascii", "ignore").split() for one, other in quoted
    )
    return raw if same else b""
