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

if TYPE_CHECKING:
    from migrate.harness.outcome import Outcome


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


def gather(request: RunRequest, folder: Path, release: Release, files: Sequence[Path]) -> Gathered:
    """Commands run from `folder`, and a trace's paths start there."""
    runs, whole, limits = [], trace.Trace(release), request.limits
    by_name = {path.relative_to(folder).as_posix(): path for path in files if path.is_file()}
    for path in request.trace_files:
        whole.update(_checked(path, release, by_name))
    if request.commands:
        from migrate.harness.tracing import record  # slow to import

        recording = record(folder, request.commands, release, limits)
        runs = [_best(*pair) for pair in zip(request.commands, recording.runs, strict=True)]
        whole.update(recording.trace)
        limits = recording.limits
    ours = ((by_name[name], file) for name, file in whole.files.items() if name in by_name)
    return Gathered({path: file for path, file in ours if file.sha256 == _digest(path)}, runs, limits)


def _best(command: str, by_device: dict[str | None, Outcome]) -> Run:
    """Old code may need a GPU, or have been run only without one."""
    working = {device: outcome for device, outcome in by_device.items() if not outcome.failed}
    return Run(command, next(iter((working or by_device).values())), tuple(filter(None, working)))


def _checked(path: Path, release: Release, by_name: dict[str, Path]) -> trace.Trace:
    loaded = trace.read(path)
    if loaded.release is not release:
        raise UserError(f"{path} was traced as PyTorch {loaded.release.value}, not {release.value}")
    ours = {name: file for name, file in loaded.files.items() if name in by_name}
    if not ours:
        raise UserError(f"{path} traces none of these files; run this from the folder where it was made")
    if stale := [name for name, file in ours.items() if file.sha256 != _digest(by_name[name])]:
        raise UserError(f"{path} is out of date: {', '.join(stale)} changed since it was made")
    return loaded


def _digest(path: Path) -> str:
    import hashlib  # slow to import

    return hashlib.sha256(path.read_bytes()).hexdigest()
