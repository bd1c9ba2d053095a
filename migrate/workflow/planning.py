"""Work out a migration, from the paths and options of a command. Nothing is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from migrate.errors import UserError
from migrate.project import config, detect, old_checkpoints, pins, requirements
from migrate.project.past import Past
from migrate.release import Release
from migrate.rewrite import Rule
from migrate.rewrite.choices import Chooser
from migrate.rewrite.outcome import Change, Finding, Hold
from migrate.rewrite.rule import Status
from migrate.sources import discover
from migrate.workflow import inputs
from migrate.workflow.continuation import Continuation
from migrate.workflow.migration import Migration
from migrate.workflow.rewriting import Rewriter
from migrate.workflow.runs import RunRequest, gather, release_of


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    release: Release | None = None
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    exclude: Sequence[str] = ()
    runs: RunRequest = field(default_factory=RunRequest)
    given: Mapping[Path, bytes] = field(default_factory=dict)  # files whose content is not that on disk
    choose: Chooser | None = None  # asked about every edit
    lists_undecided: bool = False  # and does not only count them
    tries_result: bool = False  # run the commands on the migrated code too
    minimal: bool | None = None  # leave out the rules that only modernise


def plan(request: Request, rules: Sequence[Rule]) -> Migration:
    return _Planner(request, rules).plan()


class _Planner:
    def __init__(self, request: Request, rules: Sequence[Rule]) -> None:
        self.request = request
        self.paths = [path.resolve() for path in request.paths]
        self.root, folder = discover.project_root(self.paths), discover.common_folder(self.paths)
        self.folders = [above for above in (folder, *folder.parents) if above.is_relative_to(self.root)]
        settings = config.load(folder)
        minimal = settings.minimal if request.minimal is None else request.minimal
        choice = config.Choice(rules, request.select or settings.select, (*settings.ignore, *request.ignore), minimal)
        self.excludes = [(settings.folder, discover.patterns(settings.exclude))] if settings.exclude else []
        if request.exclude:
            self.excludes += [(base, discover.patterns(request.exclude)) for base in (Path.cwd(), self.root, folder)]
        self.named = request.release or settings.release or release_of(request.runs.trace_files)
        self.found = inputs.find(self.paths, self.excludes)
        past = Past(self.paths, self.found.files, request.given)
        pinned = [file for file in self.found.requirements if file in past.entries or requirements.has_old_torch(file)]
        self.continuation = Continuation(
            past,
            [*self.found.files, *pinned],
            choice,
            self.named,
            request.runs,
            request.choose,
            request.lists_undecided,
        )
        self.hidden = {rule.name for rule in rules} - {rule.name for rule in self.continuation.rules}
        self.rewriter = Rewriter(self.root, self.paths, self.continuation, request.given)

    def plan(self) -> Migration:
        runs, continuation = self.request.runs, self.continuation
        detection = detect.Detection(continuation.release)
        using_torch: list[Path] = []
        if not detection.release or runs:
            idioms, using_torch = self.rewriter.survey()
            if not detection.release:
                detection = detect.detect(self.root, idioms, self.folders)
        start = Migration(self.paths, self.root, detection)
        is_wanted = bool(using_torch or continuation.release or runs)
        if runs:
            if detection.release is None:
                raise UserError("a run needs to know the old release, and it could not be detected; pass --from")
            gathered = gather(runs, start.folder, detection.release, continuation)
            start.runs, start.limits = gathered.runs, gathered.limits
            continuation.add_traces(gathered.traces, detection.release)
            start.unreached = [path for path in using_torch if path not in continuation.traces]
        if not (self.request.tries_result and start.runs):
            return self._migration(start, is_wanted, [])
        from migrate.workflow.trying import tried  # slow to import

        return tried(lambda holds: self._migration(start, is_wanted, holds), continuation.traces, self.found.files)

    def _migration(self, start: Migration, is_wanted: bool, holds: Sequence[Hold]) -> Migration:
        fresh = self.rewriter.rewrite(start.detection.release, holds, is_wanted, wants_reach=bool(self.request.runs))
        whole = [path for path in self.paths if path.is_dir()] if start.detection.release else []
        home = self.root if discover.is_top(self.root) else self.folders[0]
        carried = self.continuation.carry(fresh, holds, home, whole, self.found.left_out)
        findings = [f for f in carried.findings if f.status is Status.FIXED or f.rule not in self.hidden]
        if is_wanted:
            findings = [*_doubts(start.detection), *findings, *self.found.findings, *self._old_pins(carried.changes)]
            if old_checkpoints.RULE not in self.hidden:
                findings += old_checkpoints.in_need_of_converting(whole, self.excludes)
        return replace(
            start,
            files_read=carried.files_read,
            changes=carried.changes,
            findings=[finding for finding in findings if finding.status is not Status.UNDECIDED],
            undecided=[finding for finding in findings if finding.status is Status.UNDECIDED],
            unlisted_undecided=carried.unlisted_undecided,
            problems=sorted([*self.found.problems, *carried.problems]),
            unreached_functions=fresh.unreached,
            originals=self.continuation.originals,
            ledger=None if self.request.given else carried.ledger,
        )

    def _old_pins(self, changes: Sequence[Change]) -> list[Finding]:
        if pins.RULE in self.hidden:
            return []
        found = pins.old_pins(self.folders, {change.path: change.after for change in changes})
        return [pin for pin in found if not discover.is_excluded(pin.path, self.excludes)]


def _doubts(detection: detect.Detection) -> list[Finding]:
    if not detection.doubt:
        return []
    first = detection.evidence[0]
    message = f"{detection.doubt}. Only what is safe for every version was looked at; pass --from 0.3 or --from 0.4"
    return [Finding(first.path, first.line, 1, detect.VERSION_FINDING, Status.REVIEW, message, cell=first.cell)]
