"""Get the traces that a migration rests on: by running the user's commands, or from files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from migrate import trace
from migrate.errors import UserError
from migrate.harness.limits import Limits
from migrate.release import Release
from migrate.sources.merging import Conflict
from migrate.workflow.kept_traces import digest, of_the_original

if TYPE_CHECKING:
    from migrate.harness.outcome import Outcome
    from migrate.workflow.continuation import Continuation

FAILURE_FINDING = "result-fails"
IMPORT_FINDING = "missing-import"


@dataclass(frozen=True)
class RunRequest:
    commands: Sequence[str] = ()
    trace_files: Sequence[Path] = ()
    limits: Limits = field(default_factory=Limits)

    def __bool__(self) -> bool:
        return bool(self.commands or self.trace_files)


@dataclass(frozen=True)
class Run:
    """One command. For the old code, `devices` are those without a real GPU on which it did not fail."""

    command: str
    outcome: Outcome
    devices: tuple[str, ...] = ()

    @property
    def ending(self) -> str:
        return self.outcome.ending.value

    @property
    def failed(self) -> bool:
        return self.outcome.failed

    @property
    def error(self) -> str:
        return self.outcome.last_output if self.failed else ""


@dataclass(frozen=True)
class Gathered:
    traces: dict[Path, trace.FileTrace]
    runs: list[Run]
    limits: Limits  # those with which the old code ran


def release_of(trace_files: Sequence[Path]) -> Release | None:
    return trace.read(trace_files[0]).release if trace_files else None


def gather(request: RunRequest, folder: Path, release: Release, continuation: Continuation) -> Gathered:
    """Commands run from `folder`, and a trace's paths start there."""
    files = (path for path in continuation.files if path.is_relative_to(folder) and path.is_file())
    paths = {path.relative_to(folder).as_posix(): path for path in files}
    originals = {name: continuation.originals.get(path) or path.read_bytes() for name, path in paths.items()}
    runs, whole, limits = [], trace.Trace(release), request.limits
    for path in request.trace_files:
        whole.update(_checked(path, release, originals))
    if request.commands:
        from migrate.harness.sides import Side  # slow to import
        from migrate.harness.tracing import record

        undone = {name: _undone(continuation, path) for name, path in paths.items() if path in continuation.originals}
        recording = record(Side(folder, "the old code", undone), request.commands, release, limits)
        runs = [_best(*pair) for pair in zip(request.commands, recording.runs, strict=True)]
        limits = recording.limits
        for name, file in recording.trace.files.items():
            if name in paths and file.sha256 == digest(ran := undone.get(name, originals[name])):
                whole.update(trace.Trace(release, {name: of_the_original(file, paths[name], ran, originals[name])}))
    return Gathered({paths[name]: file for name, file in whole.files.items() if name in paths}, runs, limits)


def _undone(continuation: Continuation, path: Path) -> bytes:
    """A person's later edits, such as the path of the data, may be what lets the program run."""
    try:
        return continuation.past.undone(path)
    except Conflict:
        return continuation.originals[path]


def _best(command: str, by_device: dict[str | None, Outcome]) -> Run:
    """Old code may need a GPU, or have been run only without one."""
    working = {device: outcome for device, outcome in by_device.items() if not outcome.failed}
    return Run(command, next(iter((working or by_device).values())), tuple(filter(None, working)))


def _checked(path: Path, release: Release, originals: dict[str, bytes]) -> trace.Trace:
    loaded = trace.read(path)
    if loaded.release is not release:
        raise UserError(f"{path} was traced as PyTorch {loaded.release.value}, not {release.value}")
    ours = {name: file for name, file in loaded.files.items() if name in originals}
    if not ours:
        raise UserError(f"{path} traces none of these files; run this from the folder where it was made")
    if stale := [name for name, file in ours.items() if file.sha256 != digest(originals[name])]:
        raise UserError(f"{path} is out of date: {', '.join(stale)} changed since it was made")
    return loaded
