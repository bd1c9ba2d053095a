"""Work out a migration, from the paths and options of a command. Nothing is written."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from migrate.errors import UserError
from migrate.native.discover import SUFFIXES as NATIVE_SUFFIXES
from migrate.project import config, detect, held, pins
from migrate.release import Release
from migrate.rewrite import Rule
from migrate.rewrite.choices import Chooser, Decisions
from migrate.rewrite.engine import rewrite
from migrate.rewrite.findings import PYTHON_2_SYNTAX, tidy
from migrate.rewrite.outcome import Change, Finding, Hold, Problem
from migrate.rewrite.rule import Status
from migrate.sources import discover, parts
from migrate.sources.python2 import dialects, neighbours
from migrate.system import garbage, workers
from migrate.workflow import inputs
from migrate.workflow.migration import Migration
from migrate.workflow.runs import RunRequest, gather, release_of
from migrate.workflow.unreached import Function, unreached_functions

if TYPE_CHECKING:
    from migrate.trace import FileTrace

Result = TypeVar("Result")

VERSION_FINDING = "source-version"
IMPORTS_TORCH = re.compile(r"^\s*(?:from\s+torch\b|import\b.*\btorch\b)", re.MULTILINE)
WORTH_A_WORKER = 100_000  # bytes of code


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
    tries_result: bool = False  # run the commands on the migrated code too


@dataclass
class Outcome:
    """Of some of the files."""

    changes: list[Change]
    findings: list[Finding]
    problems: list[Problem]
    files_read: int
    unreached: list[Function] = field(default_factory=list)


def plan(request: Request, rules: Sequence[Rule]) -> Migration:
    return _Planner(request, rules).plan()


class _Planner:
    def __init__(self, request: Request, rules: Sequence[Rule]) -> None:
        self.request = request
        self.paths = [path.resolve() for path in request.paths]
        self.root, folder = discover.project_root(self.paths), discover.common_folder(self.paths)
        self.folders = [above for above in (folder, *folder.parents) if above.is_relative_to(self.root)]
        settings = config.load(folder)
        self.rules = config.choose_rules(rules, request.select or settings.select, (*settings.ignore, *request.ignore))
        self.excludes = [(settings.folder, discover.patterns(settings.exclude))] if settings.exclude else []
        if request.exclude:
            self.excludes += [(base, discover.patterns(request.exclude)) for base in (Path.cwd(), self.root, folder)]
        self.release = request.release or settings.release or release_of(request.runs.trace_files)
        self.files, self.on_skipped, self.problems = inputs.find(self.paths, self.excludes)
        self.python = [file for file in self.files if file.suffix not in NATIVE_SUFFIXES]
        # Code that was not selected can be what links two folders.
        self.unselected = neighbours.python_files(self.root) - set(self.python)
        texts = None if self.unselected else parts.texts_if_divisible(self.python)
        self.parts = parts.independent(texts) if texts else [self.python]
        self.nearby = b"\n".join(texts.values()) if texts and len(self.parts) > 1 else b""
        self.decisions = Decisions(request.choose) if request.choose else None
        self.traces: dict[Path, FileTrace] = {}
        self.is_wanted = False
        chosen = {rule.name for rule in self.rules}
        folders = {above for file in self.python for above in file.parents}
        self.holds = [hold for hold in held.read(sorted(folders)) if hold.rule in chosen]

    def plan(self) -> Migration:
        request, detection, using_torch = self.request, detect.Detection(self.release), []
        if not self.release or request.runs:
            surveys = self._each_part("Reading", self._survey)
            using_torch = [path for _, paths in surveys for path in paths]
            if not self.release:
                detection = detect.detect(self.root, [idiom for idioms, _ in surveys for idiom in idioms], self.folders)
        start = Migration(self.paths, self.root, detection, python_files=self.python)
        self.is_wanted = bool(using_torch or self.release or request.runs)
        self.release = detection.release
        if request.runs:
            if self.release is None:
                raise UserError("a run needs to know the old release, and it could not be detected; pass --from")
            gathered = gather(request.runs, start.folder, self.release, self.python)
            self.traces, start.runs, start.limits = gathered.traces, gathered.runs, gathered.limits
            start.unreached = [path for path in using_torch if path not in self.traces]
        if not (request.tries_result and start.runs):
            return self._migration(start, [])
        from migrate.workflow.trying import tried  # slow to import

        return tried(partial(self._migration, start), self.traces)

    def _migration(self, start: Migration, holds: Sequence[Hold]) -> Migration:
        self.decisions = self.decisions and self.decisions.anew()
        work = partial(self._migrate, [*self.holds, *holds]) if self.is_wanted else self._leave
        outcomes = [self._native(), *self._each_part("Migrating", work)]
        findings = tidy(finding for outcome in outcomes for finding in outcome.findings)
        if self.is_wanted:
            findings = [*_doubts(start.detection), *findings, *self.on_skipped, *self._old_pins()]
        return replace(
            start,
            files_read=sum(outcome.files_read for outcome in outcomes),
            changes=[change for outcome in outcomes for change in outcome.changes],
            findings=findings,
            problems=sorted([*self.problems, *(problem for outcome in outcomes for problem in outcome.problems)]),
            unreached_functions=[function for outcome in outcomes for function in outcome.unreached],
        )

    def _each_part(self, label: str, work: Callable[[list[Path]], Result]) -> list[Result]:
        sizes = [sum(file.stat().st_size for file in part if file.is_file()) for part in self.parts]
        return workers.each(label, work, self.parts, sizes, sum(sizes) > WORTH_A_WORKER and not self.decisions)

    def _read(self, part: list[Path]) -> inputs.Read:
        """Of many parts, each is read when it is needed, so that memory holds only one."""
        return self._only_part if len(self.parts) == 1 else self._read_anew(part)

    @cached_property
    def _only_part(self) -> inputs.Read:
        return self._read_anew(self.parts[0])

    def _read_anew(self, part: list[Path]) -> inputs.Read:
        garbage.collect_if_much()
        converts = any(rule.name == PYTHON_2_SYNTAX for rule in self.rules)
        return inputs.read(part, self.paths, self.request.given, converts)

    def _survey(self, part: list[Path]) -> tuple[list[detect.Evidence], list[Path]]:
        sources = self._read(part).sources
        return detect.idioms(sources), [source.path for source in sources if IMPORTS_TORCH.search(source.text)]

    def _leave(self, part: list[Path]) -> Outcome:
        read = self._read(part)
        return Outcome([], read.findings, read.problems, len(read.sources))

    def _migrate(self, holds: Sequence[Hold], part: list[Path]) -> Outcome:
        read = self._read(part)
        dialects.classify([*read.sources, *neighbours.read_if_hinted(read.sources, self.unselected)])
        traced = {source: self.traces[source.path] for source in read.sources if source.path in self.traces}
        done = rewrite(read.sources, self.root, self.release, self.rules, traced, self.decisions, self.nearby, holds)
        reviewed = {(found.path, found.cell, found.line, found.rule) for found in done.findings}
        reminders = [f for f in held.reminders(read.sources, holds) if (f.path, f.cell, f.line, f.rule) not in reviewed]
        findings = [*read.findings, *done.findings, *reminders]
        outcome = Outcome(done.changes, findings, read.problems + done.problems, len(read.sources))
        for source in read.sources if self.request.runs else ():
            if IMPORTS_TORCH.search(source.text):
                outcome.unreached += unreached_functions(source, traced.get(source))
        return outcome

    def _native(self) -> Outcome:
        count = len(self.files) - len(self.python)
        if not count:
            return Outcome([], [], [], 0)
        from migrate.native.engine import rewrite_native  # most projects have no use for it

        done = rewrite_native(self.files, self.release, self.rules, self.decisions, self.request.given)
        return Outcome(done.changes, done.findings, done.problems, count)

    def _old_pins(self) -> list[Finding]:
        if not any(rule.name == pins.RULE for rule in self.rules):
            return []
        return [pin for pin in pins.old_pins(self.folders) if not discover.is_excluded(pin.path, self.excludes)]


def _doubts(detection: detect.Detection) -> list[Finding]:
    if not detection.doubt:
        return []
    first = detection.evidence[0]
    message = f"{detection.doubt}. Only what is safe for every version was looked at; pass --from 0.3 or --from 0.4"
    return [Finding(first.path, first.line, 1, VERSION_FINDING, Status.REVIEW, message, cell=first.cell)]
