"""Get the traces that a migration rests on: by running the user's commands, or from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from migrate import progress, trace
from migrate.errors import UserError
from migrate.release import Release


@dataclass(frozen=True)
class RunRequest:
    commands: Sequence[str] = ()
    trace_files: Sequence[Path] = ()
    max_steps: int | None = None
    timeout: float | None = None

    def __bool__(self) -> bool:
        return bool(self.commands or self.trace_files)


@dataclass(frozen=True)
class Run:
    command: str
    ending: str  # as `Ending` words it
    failed: bool = False
    error: str = ""


def release_of(trace_files: Sequence[Path]) -> Release | None:
    return trace.read(trace_files[0]).release if trace_files else None


def gather(
    request: RunRequest, folder: Path, release: Release, files: Sequence[Path]
) -> tuple[dict[Path, trace.FileTrace], list[Run]]:
    """Commands run from `folder`, and a trace's paths start there."""
    runs, whole = [], trace.Trace(release)
    by_name = {path.relative_to(folder).as_posix(): path for path in files if path.is_file()}
    for path in request.trace_files:
        whole.update(_checked(path, release, by_name))
    for command in request.commands:
        from migrate.harness.tracing import Ending, record  # slow to import

        with progress.stage(f"Running `{command}`"):
            recording = record(folder, command, release, max_steps=request.max_steps, timeout=request.timeout)
        failed = recording.ending is Ending.FAILED
        runs.append(Run(command, recording.ending.value, failed, recording.stderr if failed else ""))
        whole.update(recording.trace)
    ours = ((by_name[name], file) for name, file in whole.files.items() if name in by_name)
    return {path: file for path, file in ours if file.sha256 == _digest(path)}, runs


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
