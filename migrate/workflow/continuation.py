"""How one command goes on from the migrations before it: which originals it migrates, with what, and what that adds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from migrate import __version__
from migrate.errors import UserError
from migrate.project import config
from migrate.project.detect import VERSION_FINDING
from migrate.project.past import Past
from migrate.project.record import Entry, Held
from migrate.project.store import name_of
from migrate.release import Release
from migrate.rewrite.choices import Chooser, Decisions
from migrate.rewrite.findings import tidy
from migrate.rewrite.outcome import Change, Finding, Hold, Problem
from migrate.rewrite.rule import Status
from migrate.sources.origin import Dialect
from migrate.trace import FileTrace
from migrate.workflow import answers, kept_traces, reviews
from migrate.workflow.carrying import Carried, Migrated
from migrate.workflow.fresh import Fresh
from migrate.workflow.ledger import Ledger
from migrate.workflow.runs import FAILURE_FINDING, IMPORT_FINDING, RunRequest

MISSING_FINDING = "missing-original"


@dataclass
class Outcome:
    """Of the selected files, as they are now."""

    changes: list[Change]
    findings: list[Finding]
    problems: list[Problem]
    files_read: int
    unlisted_undecided: int  # in files that did not have to be migrated anew
    ledger: Ledger


class Continuation:
    """`files` are to be migrated: the selected ones that are new and, if anything has changed, all recorded ones.

    Those that are recorded and not selected are there for their facts, on which edits that were made may rest.
    """

    def __init__(
        self,
        past: Past,
        selected: Sequence[Path],
        choice: config.Choice,
        named: Release | None,
        runs: RunRequest,
        choose: Chooser | None,
        lists_undecided: bool,
    ) -> None:
        self.past, self.selected, self.choose, self._named, self._runs = past, selected, choose, named, runs
        self._records = [record for record in past.records if record.files]
        self.rules, self._recorded_rules = choice.added_to([record.rules for record in self._records])
        self.minimal, self.helper_modules = self._recorded_rules.minimal, past.helper_modules()
        self._known = [file for file in selected if file in past.entries]
        new = [file for file in selected if file not in past.entries]
        releases = Counter(release for file in self._known or past.entries if (release := past.entries[file].release))
        recorded = next((release for release, _ in releases.most_common(1)), None)
        self.release = (named or recorded) if new else (recorded or named)
        self.originals: dict[Path, bytes] = {}
        self.traces: dict[Path, FileTrace] = {}
        is_stale = self._is_tool_other() or (lists_undecided and any(past.entries[f].undecided for f in self._known))
        self._lack = self._recall() if past.entries and (new or is_stale or self._is_asked_for_more()) else ""
        self.files = [*new, *self.originals] if not self.originals else sorted({*new, *self.originals})
        self.holds = [Hold(path, *held) for path in self.originals for held in past.entries[path].held]
        self._decisions = answers.recalled({path: past.entries[path] for path in self.originals}, choose)

    def release_of(self, path: Path, default: Release | None) -> Release | None:
        return (self.past.entries[path].release if path in self.past.entries else None) or default

    def dialect_of(self, path: Path) -> Dialect | None:
        return self.past.entries[path].dialect if path in self.past.entries else None

    def decisions(self) -> Decisions | None:
        return self._decisions and self._decisions.anew()

    def add_traces(self, traces: Mapping[Path, FileTrace], release: Release) -> None:
        for path, traced in traces.items():
            if self.release_of(path, release) is release:
                self.traces[path] = kept_traces.together(self.traces.get(path), traced, release)

    def carry(
        self, fresh: Fresh, holds: Sequence[Hold], home: Path, folders: Sequence[Path], left_out: Sequence[Path]
    ) -> Outcome:
        """`folders` were migrated whole, but for what was `left_out`."""
        selected, is_anew = {*self.selected, *fresh.helper_modules}, bool(self.originals) or not self.past.entries
        pending = [*left_out, *selected - fresh.readings.keys() - self.past.entries.keys()]
        rules = self._recorded_rules if is_anew else None
        ledger = Ledger(self.past, home, __version__, rules, self._runs.commands, folders, pending, self.traces)
        changes: list[Change] = []
        findings: list[Finding] = []
        for migrated in self._migrated(fresh, holds):
            path, earlier = migrated.path, self.past.entries.get(migrated.path)
            if path not in selected:
                if earlier and earlier.result != name_of(migrated.result):
                    ledger.entries[path] = replace(earlier, behind=True)
                continue
            carried = self._carried(migrated, earlier)
            changes += [carried.change] if carried.change else []
            findings += carried.findings
            if carried.entry.release or carried.change or earlier:
                ledger.entries[path], ledger.contents[path] = carried.entry, (migrated.original, migrated.result)
        findings += [
            f
            for f in fresh.findings
            if f.path not in fresh.readings and f.path not in self.past.entries.keys() - selected
        ]
        for path in self._known:
            findings += [] if path in fresh.readings else reviews.recorded(self.past, path)
            findings += [] if path in self.helper_modules else reviews.old_code_added(self.past, path)
        problems = [problem for problem in fresh.problems if problem.path in selected]
        unlisted = sum(self.past.entries[path].undecided for path in self._known if path not in fresh.readings)
        files_read = len(selected & {*fresh.counted, *self._known} | {change.path for change in changes})
        return Outcome(changes, tidy([*findings, *self._remarks()]), problems, files_read, unlisted, ledger)

    def _migrated(self, fresh: Fresh, holds: Sequence[Hold]) -> Iterator[Migrated]:
        results = {change.path: change.after for change in fresh.changes}
        by_file = defaultdict(list)
        for finding in fresh.findings:
            by_file[finding.path].append(finding)
        given = answers.given(self._decisions)
        for path, (release, dialect, original) in fresh.readings.items():
            about = Entry(
                release,
                dialect,
                name_of(original),
                name_of(original),
                answers=given.get(path, ()),
                held=[Held(hold.rule, hold.text, hold.reason) for hold in (*self.holds, *holds) if hold.path == path],
                undecided=sum(finding.status is Status.UNDECIDED for finding in by_file[path]),
                traced=path in self.traces,
                added_later=self.past.appeared_later(path),
            )
            yield Migrated(path, original, results.get(path, original), by_file[path], about)

    def _carried(self, migrated: Migrated, earlier: Entry | None) -> Carried:
        if earlier is None:
            return migrated.for_the_first_time()
        from_runs = () if self._runs.commands else (FAILURE_FINDING, IMPORT_FINDING)
        failures = [review for review in earlier.reviews if review.rule in from_runs]
        return migrated.merged_into_the_present(self.past, failures)

    def _is_asked_for_more(self) -> bool:
        entries = [self.past.entries[file] for file in self._known]
        if self._runs or self.choose or any(each.behind or (self._named and not each.release) for each in entries):
            return True
        return any(record.rules != self._recorded_rules for record in self._records)

    def _is_tool_other(self) -> bool:
        return any(record.tool != __version__ for record in self._records)

    def _recall(self) -> str:
        """Get all that the recorded results rest on, or else none of it, and say what is lacking."""
        found = {path: self.past.original(path) for path in self.past.entries}
        originals = {path: content for path, content in found.items() if content is not None}
        traces = kept_traces.recalled(self.past, originals)
        commands = [command for record in self._records for command in record.commands]
        is_repeated = bool(self._runs) and set(commands) <= set(self._runs.commands)
        if lost := sorted(found.keys() - originals.keys()):
            lack = f"the original of {lost[0]} is neither kept here nor in git's history, as in a shallow clone"
        elif not is_repeated and any(entry.traced and path not in traces for path, entry in self.past.entries.items()):
            again = ", ".join(f"`{command}`" for command in commands) or "the trace"
            lack = f"the migration rests on runs whose traces are not kept here; give {again} again"
        else:
            self.originals, self.traces = originals, traces
            return ""
        if self._runs:
            raise UserError(f"the old code cannot be traced anew: {lack}")
        return lack

    def _remarks(self) -> Iterator[Finding]:
        if self._lack and self._known and self._is_asked_for_more():
            message = f"files that were migrated before are left as they are, because {self._lack}"
            yield Finding(self._known[0], 1, 1, MISSING_FINDING, Status.REVIEW, message)
        for file in self._known:
            if self._named and (release := self.past.entries[file].release) and release is not self._named:
                message = (
                    f"files that were migrated as PyTorch {release.value} keep that release; `undo` them to change it"
                )
                yield Finding(file, 1, 1, VERSION_FINDING, Status.NOTE, message)
