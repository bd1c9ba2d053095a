"""Run a project before and after its migration, on each device, and give a verdict."""

import importlib.util
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from migrate.errors import UserError
from migrate.harness import hazards
from migrate.harness.commands import parse
from migrate.harness.devices import has_gpu
from migrate.harness.edits import Edits
from migrate.harness.isolation import workspace
from migrate.harness.process import Ending, Limits
from migrate.harness.runs import Run, Runner, Subject
from migrate.harness.sides import Side, folder
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import DEVICES, RAN, Comparison, Coverage, Hazard, Location, Result, Verdict
from migrate.release import Release


def verify(
    before: Path | Side,
    after: Path | Side,
    release: Release | None,
    commands: Sequence[str],
    *,
    max_steps: int | None = None,
    timeout: float | None = None,
    devices: Sequence[str] = (),
    before_python: str | Path | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> Verdict:
    """No `devices` means the CPU, and CUDA where there is one. `release` is not needed with `before_python`."""
    parsed = [parse(command) for command in commands]
    if not parsed:
        raise UserError('there is nothing to run; give a command such as --run "python train.py"')
    limits, tolerance, chosen = Limits(max_steps, timeout), Tolerance(rtol, atol), _choose(devices)
    old = _old_runtime(release, before_python)
    edits = Edits(*(folder(side) if isinstance(side, Path) else side for side in (before, after)))
    comparisons: list[Comparison] = []
    found: list[Hazard] = []
    with workspace() as scratch:
        runners = [Runner(command, edits, limits, scratch / str(number)) for number, command in enumerate(parsed)]
        for runner in runners:
            comparisons += _across_devices(runner, old, chosen, "cuda" in devices, tolerance)
            found += hazards.collect(runner.first_runs, edits)
        runs = [run for runner in runners for run in runner.first_runs]
        return Verdict(
            edits.before.name,
            _describe(runs, "before", old),
            edits.after.name,
            _describe(runs, "after", None),
            {device: _device_status(device, chosen, bool(devices), runs) for device in DEVICES},
            tuple(comparisons),
            _coverage(edits, runs),
            tuple(dict.fromkeys(found)),
            {"before": edits.before.files, "after": edits.after.files},
        )


def _choose(devices: Sequence[str]) -> list[str]:
    if unknown := sorted(set(devices) - set(DEVICES)):
        raise UserError(f"{unknown[0]} is not a device; use cpu or cuda")
    if not all(importlib.util.find_spec(name) for name in ("torch", "numpy")):
        raise UserError("verify needs torch and NumPy; install the `torch` extra: pip install 'torch-migrate[torch]'")
    if "cuda" in devices and not has_gpu():
        raise UserError("CUDA was asked for, but torch finds no GPU here; nothing was run")
    return [device for device in DEVICES if (device in devices if devices else device == "cpu" or has_gpu())]


def _old_runtime(release: Release | None, python: str | Path | None) -> Release | Path:
    if python is not None:
        found = shutil.which(python)
        if found is None:
            raise UserError(
                f"{python} is not a program that can be run; give the path of the old installation's python"
            )
        return Path(os.path.abspath(found))  # not resolved: a virtual environment's python is a link
    if release is None:
        raise UserError("say which PyTorch the old code was written for: --from 0.3 or --from 0.4")
    return release


def _across_devices(
    runner: Runner, old: Release | Path, devices: Sequence[str], cuda_required: bool, tolerance: Tolerance
) -> list[Comparison]:
    from migrate.harness.judge import Judge  # it imports NumPy, whose absence is reported above

    after = {device: Subject("after", runner.edits.after, Path(sys.executable), device) for device in devices}
    results: list[Comparison] = []
    for device in devices:
        before = Subject("before", runner.edits.before, old, device)
        comparison = Judge(runner, before, after[device], tolerance).decide()
        ran = [run for run in runner.first_runs if run.subject is after[device]]
        if device == "cuda" and comparison.result is Result.EQUIVALENT and "gpu" not in ran[0].facts:
            reason = "the program never put a tensor on the GPU"
            unused = Comparison(comparison.command, before.name, after[device].name, Result.NOT_COMPARED, reason)
            return [*results, unused] if cuda_required else results
        results.append(comparison)
    afters = [
        run for run in runner.first_runs if run.subject.role == "after" and run.outcome.ending is not Ending.FAILED
    ]
    if len(afters) > 1 and "gpu" in afters[1].facts:
        results.append(Judge(runner, after["cpu"], after["cuda"], tolerance).decide())
    return results


def _device_status(device: str, chosen: Sequence[str], asked: bool, runs: Sequence[Run]) -> str:
    if device not in chosen:
        return "not run (not asked for)" if asked else "not run (no GPU)"
    if device == "cuda" and not any("gpu" in run.facts for run in runs if run.subject.role == "after"):
        return "not run (the migrated program never put a tensor on the GPU)"
    return RAN


def _describe(runs: Sequence[Run], role: str, old: Release | Path | None) -> str:
    facts = {name: values[0] for run in runs if run.subject.role == role for name, values in run.facts.items()}
    torch = f"torch {facts['torch']}" if "torch" in facts else "torch"
    if isinstance(old, Release):
        return f"the legacy runtime, imitating PyTorch {old.value} on {torch}"
    return f"plain {torch}" if old is None else f"{old}: Python {facts.get('python', 'of unknown version')}, {torch}"


def _coverage(edits: Edits, runs: Sequence[Run]) -> Coverage:
    executed = {Location(*site) for run in runs for site in run.facts.get("executed", ())}
    edited = [Location(path, line) for path, lines in edits.lines.items() for line in lines]
    return Coverage(len(edited), tuple(location for location in edited if location not in executed))
