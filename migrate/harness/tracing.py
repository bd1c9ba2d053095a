"""Trace the user's commands under old semantics, one after another in one scratch copy."""

from collections.abc import Sequence
from dataclasses import dataclass

from migrate import legacy, trace
from migrate.harness import devices
from migrate.harness.commands import Command, parse
from migrate.harness.isolation import run_isolated
from migrate.harness.limits import Limits
from migrate.harness.outcome import Outcome
from migrate.harness.scratch import Scratch
from migrate.harness.sides import Side
from migrate.harness.workspace import workspace
from migrate.release import Release
from migrate.system import progress


@dataclass(frozen=True)
class Recording:
    """`runs` has, for each command, its outcome by device. The device `None` is this machine as it is."""

    trace: trace.Trace
    runs: list[dict[str | None, Outcome]]
    limits: Limits  # those that held in the end


def record(side: Side, commands: Sequence[str], release: Release, limits: Limits) -> Recording:
    parsed = [parse(command) for command in commands]
    recording = Recording(trace.Trace(release), [{} for _ in parsed], limits)
    for device in _devices(side):
        outcomes = _chain(side, parsed, device, limits, recording.trace)
        # What failed only on the second device did not fail for being cut short.
        if not recording.runs[0] and (cut := next(filter(None, (each.suspect_cut for each in outcomes)), None)):
            return record(side, commands, release, limits.without(cut))
        for by_device, outcome in zip(recording.runs, outcomes, strict=True):
            by_device[device] = outcome
    return recording


def _devices(project: Side) -> list[str | None]:
    """Without a GPU, both sides of `if use_cuda:` are traced."""
    if devices.has_gpu():
        return [None]
    if not devices.mentions_cuda(project.sources.values()):
        return ["cpu"]
    return [devices.SIMULATED, *["cpu"] * devices.branches_on_the_device(project.sources.values())]


def _chain(
    side: Side, commands: Sequence[Command], device: str | None, limits: Limits, whole: trace.Trace
) -> list[Outcome]:
    outcomes = []
    with workspace() as place:
        scratch = Scratch.of(side.root, place, side.replaced)
        for number, command in enumerate(commands):
            folder = place.folder / f"run{number}"
            settings = legacy.Settings(scratch.root, whole.release, device, folder / "trace.json")
            with progress.stage(f"Running `{command.text}`" + " on a simulated GPU" * (device == devices.SIMULATED)):
                outcomes.append(run_isolated(command, scratch, settings, limits, folder))
            if (folder / "trace.json").exists():
                whole.update(trace.read(folder / "trace.json"))
    return outcomes
