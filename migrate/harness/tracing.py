"""Trace the user's command under old semantics, without touching the project."""

from dataclasses import dataclass
from pathlib import Path

from migrate import legacy, trace
from migrate.errors import UserError
from migrate.harness import commands
from migrate.harness.devices import has_gpu
from migrate.harness.isolation import run_isolated, workspace
from migrate.harness.process import Ending, Limits
from migrate.harness.scratch import Scratch
from migrate.release import Release

__all__ = ["Ending", "Recording", "record"]


@dataclass(frozen=True)
class Recording:
    """`status` is `None` if the run was stopped. `stderr` is the tail, with the project's own paths."""

    trace: trace.Trace
    ending: Ending
    status: int | None
    stderr: str


def record(root: Path, command: str, release: Release, *, max_steps: int | None, timeout: float | None) -> Recording:
    """Run `command` from a scratch copy of `root`. Without a GPU, hard-coded CUDA calls run on the CPU."""
    parsed, limits = commands.parse(command), Limits(max_steps, timeout)
    if not root.is_dir():
        raise UserError(f"{root} is not a folder")
    with workspace() as folder:
        scratch = Scratch(root.resolve(), folder / "sandbox")
        path = folder / "trace.json"
        settings = legacy.Settings(scratch.root, release, None if has_gpu() else "cpu", path)
        outcome = run_isolated(parsed, scratch, settings, limits, folder)
        traced = trace.read(path) if path.exists() else trace.Trace(release)
    return Recording(traced, outcome.ending, outcome.status, outcome.stderr)
