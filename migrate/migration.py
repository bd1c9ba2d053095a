"""One migration: from the paths and options of a command to what would change, and then to the files."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from migrate import config, pins
from migrate.detect import Detection, detect
from migrate.errors import UserError
from migrate.native.discover import SUFFIXES as NATIVE_SUFFIXES
from migrate.native.discover import torch_files
from migrate.native.engine import rewrite_native
from migrate.release import Release
from migrate.rewrite import Rule
from migrate.rewrite.engine import PYTHON_2_SYNTAX, rewrite
from migrate.rewrite.outcome import Change, Finding, Problem
from migrate.rewrite.rule import Status
from migrate.runs import Run, RunRequest, gather, release_of
from migrate.sources import discover, notebook, store
from migrate.sources.python2 import dialects, neighbours
from migrate.sources.source import InvalidSyntax, Source, Unreadable

VERSION_FINDING, SYNTAX_FINDING = "source-version", "invalid-syntax"
IMPORTS_TORCH = re.compile(r"^\s*(?:from\s+torch\b|import\b.*\btorch\b)", re.MULTILINE)


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    release: Release | None = None
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    exclude: Sequence[str] = ()
    runs: RunRequest = field(default_factory=RunRequest)


@dataclass
class Migration:
    paths: list[Path]
    root: Path
    detection: Detection
    files_read: int
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    unreached: list[Path] | None = None  # files that use torch and that no run loaded; None if nothing was traced

    @property
    def folder(self) -> Path:
        """Where commands run and paths in reports start: the current folder, or else the project's."""
        return Path.cwd() if all(path.is_relative_to(Path.cwd()) for path in self.paths) else self.root

    def count(self, status: Status) -> int:
        return sum(finding.status is status for finding in self.findings)

    def exit_code(self, written: bool) -> int:
        left_to_do = self.count(Status.REVIEW) or (self.changes and not written) or any(run.failed for run in self.runs)
        return 2 if self.problems else int(bool(left_to_do))

    def shown(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()


def plan(request: Request, rules: Sequence[Rule]) -> Migration:
    """Work out everything, and write nothing."""
    paths = [path.resolve() for path in request.paths]
    root, folder = discover.project_root(paths), discover.common_folder(paths)
    settings = config.load(folder)
    chosen = config.choose_rules(rules, request.select or settings.select, (*settings.ignore, *request.ignore))
    excludes = [(settings.folder, discover.patterns(settings.exclude))]
    excludes += [(base, discover.patterns(request.exclude)) for base in (Path.cwd(), root, folder)]
    sources, invalid, problems, files = _read(paths, excludes)
    if not any(rule.name == PYTHON_2_SYNTAX for rule in chosen):
        sources, unconverted = _without_python_2(sources)
        invalid += unconverted
    release = request.release or settings.release or release_of(request.runs.trace_files)
    between = [above for above in (folder, *folder.parents) if above.is_relative_to(root)]
    detection = Detection(release) if release else detect(root, sources, between)
    native_changes, native_findings, native_problems = rewrite_native(files, detection.release, chosen)
    found, problems = invalid + native_findings, problems + native_problems
    files_read = len(sources) + sum(file.suffix in NATIVE_SUFFIXES for file in files)
    migration = Migration(paths, root, detection, files_read, native_changes, found, problems)
    using_torch = [source for source in sources if IMPORTS_TORCH.search(source.text)]
    if not using_torch and not release and not request.runs:
        return migration
    dialects.classify([*sources, *neighbours.read_if_hinted(root, sources)])
    traced = None
    if request.runs:
        if detection.release is None:
            raise UserError("a run needs to know the old release, and it could not be detected; pass --from")
        traced, migration.runs = gather(request.runs, migration.folder, detection.release, sources)
        migration.unreached = [source.path for source in using_torch if source not in traced]
    result = rewrite(sources, root, detection.release, chosen, traced)
    for before, after in result.changed.items():
        migration.changes.append(Change(before.path, before.origin.raw, before.origin.encode(after.text)))
    migration.findings = found + result.findings
    if any(rule.name == pins.RULE for rule in chosen):
        migration.findings += (pin for pin in pins.old_pins(between) if not discover.is_excluded(pin.path, excludes))
    migration.problems = sorted(problems + result.problems)
    if detection.doubt:
        first = detection.evidence[0]
        message = f"{detection.doubt}. Only what is safe for every version was looked at; pass --from 0.3 or --from 0.4"
        migration.findings.insert(
            0, Finding(first.path, first.line, 1, VERSION_FINDING, Status.REVIEW, message, cell=first.cell)
        )
    return migration


def _without_python_2(sources: list[Source]) -> tuple[list[Source], list[Finding]]:
    """No other edit can be made to a file whose syntax is to stay."""
    message = f"left as it is: it has Python 2's syntax, and {PYTHON_2_SYNTAX} is not among the chosen rules"
    places = {s: s.origin.place(s.origin.converted_lines[0], 1) for s in sources if s.origin.converted_lines}
    findings = [
        Finding(s.path, at.line, 1, SYNTAX_FINDING, Status.REVIEW, message, cell=at.cell) for s, at in places.items()
    ]
    return [source for source in sources if source not in places], findings


def _read(
    paths: list[Path], excludes: discover.Ignores
) -> tuple[list[Source], list[Finding], list[Problem], list[Path]]:
    failures: list[OSError] = []
    files: dict[Path, None] = {}
    problems = []
    suffixes = (".py", notebook.SUFFIX, *NATIVE_SUFFIXES)
    for path in paths:
        if not path.is_dir() and path.suffix not in ("", *suffixes):
            raise UserError(f"{path} is not a Python, C++ or CUDA file, or a notebook")
        found = (file for file in discover.walk(path, failures) if file.suffix in suffixes) if path.is_dir() else [path]
        for file in (file for file in found if not discover.is_excluded(file, excludes)):
            target = Path(os.path.realpath(file))
            if not any(target.is_relative_to(named) for named in paths):
                if file.suffix in NATIVE_SUFFIXES and not torch_files([file])[0]:
                    continue
                problems.append(
                    Problem(file, 1, f"links to {target}, outside the paths given; name it or exclude the link")
                )
            elif not target.is_dir():
                files[target] = None
    problems += [Problem(Path(failure.filename), 1, failure.strerror or "cannot be listed") for failure in failures]
    sources, invalid = [], []
    for file in (file for file in files if file.suffix not in NATIVE_SUFFIXES):
        try:
            sources.append(Source.read(file))
        except Unreadable as error:
            # Old projects hold files that never ran. One that was asked for by name is another matter.
            if isinstance(error, InvalidSyntax) and file not in paths:
                invalid.append(Finding(file, error.line, 1, SYNTAX_FINDING, Status.REVIEW, f"left as it is, {error}"))
            else:
                problems.append(Problem(file, error.line, str(error)))
    for source in sources:
        for place, cause in source.origin.unparsed[:1]:
            others = ", ".join(str(other.cell) for other, _ in source.origin.unparsed[1:])
            message = f"this cell is left as it is, not valid Python: {cause}" + f". Other such cells: {others}" * bool(
                others
            )
            invalid.append(Finding(source.path, place.line, 1, SYNTAX_FINDING, Status.REVIEW, message, cell=place.cell))
    return sources, invalid, problems, list(files)


def write(migration: Migration, output: Path | None = None) -> None:
    """Make the changes in place, or in a copy at `output`. A file that cannot be written becomes a problem."""
    base = discover.common_folder(migration.paths)
    if output:
        store.copy_tree(migration.paths, base, output)
    for change in list(migration.changes):
        try:
            if output:
                store.write_atomically(output / change.path.relative_to(base), change.after)
            else:
                store.replace_file(change.path, change.before, change.after)
        except OSError as error:
            migration.problems.append(Problem(change.path, 1, f"not written: {error.strerror or error}"))
            migration.changes.remove(change)
            unmade = [f for f in migration.findings if f.path == change.path and f.status is Status.FIXED]
            migration.findings = [finding for finding in migration.findings if finding not in unmade]
