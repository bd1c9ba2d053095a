"""Run a project before and after its migration, on each device, and give a verdict."""

import importlib.util
import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from migrate.errors import UserError
from migrate.harness import hazards, scope
from migrate.harness.commands import Command, parse
from migrate.harness.devices import SIMULATED, has_gpu, mentions_cuda
from migrate.harness.edits import Edits
from migrate.harness.limits import Cut, Limits
from migrate.harness.matrix import Matrix
from migrate.harness.runs import Run, Runner, Subject
from migrate.harness.sides import Side, folder
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import DEVICES, Comparison, Coverage, Hazard, Location, Verdict
from migrate.harness.workspace import workspace
from migrate.legacy.self_check import self_check
from migrate.release import Release
from migrate.system import progress


def verify(
    before: Path | Side,
    after: Path | Side,
    release: Release | None,
    commands: Sequence[str],
    *,
    max_steps: int | None = None,
    timeout: float | None = None,
    cut: Cut | None = None,
    unconfined: bool = False,
    devices: Sequence[str] = (),
    before_python: str | Path | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    find_undecided: scope.FindUndecided | None = None,
) -> Verdict:
    """No `devices` means the CPU and a GPU, real or simulated. `release` is not needed with `before_python`."""
    parsed = [parse(command) for command in commands]
    if not parsed:
        raise UserError('there is nothing to run; give a command such as --run "python train.py"')
    limits, tolerance = Limits(max_steps, timeout, cut, unconfined), Tolerance(rtol, atol)
    old = _old_runtime(release, before_python)
    edits = Edits(*(folder(side) if isinstance(side, Path) else side for side in (before, after)))
    chosen = _choose(devices, edits, old)
    verdict = _verdict(parsed, Matrix(edits, old, chosen, bool(devices), tolerance), limits, find_undecided)
    if not isinstance(old, Release):
        return verdict
    with progress.stage("Checking the legacy runtime on this torch"):
        return replace(verdict, self_check=self_check(old))


def _verdict(
    commands: Sequence[Command], matrix: Matrix, limits: Limits, find_undecided: scope.FindUndecided | None
) -> Verdict:
    edits = matrix.edits
    comparisons: list[Comparison] = []
    found: list[Hazard] = []
    runs: list[Run] = []
    with workspace() as place:
        states: dict[Subject, Path] = {}
        for number, command in enumerate(commands, 1):
            runner = Runner(command, edits, limits, place, states)
            runner.keeps_ends = number < len(commands)
            comparisons += matrix.compare(runner)
            old_runs = [run.outcome for run in runner.first_runs if run.subject.role == "before"]
            if all(outcome.failed for outcome in old_runs) and (cut := old_runs[-1].suspect_cut):
                return _verdict(
                    commands, replace(matrix, compared=set(), left_out={}), limits.without(cut), find_undecided
                )
            found += hazards.collect(runner.first_runs, edits)
            runs += runner.first_runs
            states = runner.ends
        return Verdict(
            edits.before.name,
            _describe(runs, "before", matrix.old),
            edits.after.name,
            _describe(runs, "after", None),
            matrix.statuses(),
            tuple(comparisons),
            _coverage(edits, runs),
            tuple(dict.fromkeys([*found, *hazards.of_graphs(comparisons)])),
            {"before": edits.before.files, "after": edits.after.files},
            tuple(sorted({str(path) for run in runs for path in run.outcome.outside})),
            limits.is_confined,
            scope=scope.of(edits, runs, comparisons, find_undecided),
        )


def _choose(devices: Sequence[str], edits: Edits, old: Release | Path) -> list[str]:
    if unknown := sorted(set(devices) - set(DEVICES)):
        raise UserError(f"{unknown[0]} is not a device; use cpu, cuda or simulated")
    if not all(importlib.util.find_spec(name) for name in ("torch", "numpy")):
        raise UserError("verify needs torch and NumPy; install the `torch` extra: pip install 'torch-migrate[torch]'")
    if "cuda" in devices and not has_gpu():
        raise UserError("CUDA was asked for, but torch finds no GPU here; nothing was run")
    if SIMULATED in devices and isinstance(old, Path):
        raise UserError("the simulated GPU needs today's torch, so it cannot go with --before-python")
    if devices:
        return [device for device in DEVICES if device in devices]
    if has_gpu():
        return ["cpu", "cuda"]
    sources = [*edits.before.sources.values(), *edits.after.sources.values()]
    return ["cpu", *[SIMULATED] * (isinstance(old, Release) and mentions_cuda(sources))]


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


def _describe(runs: Sequence[Run], role: str, old: Release | Path | None) -> str:
    facts = {name: values[0] for run in runs if run.subject.role == role for name, values in run.facts.items()}
    torch = f"torch {facts['torch']}" if "torch" in facts else "torch"
    if isinstance(old, Release):
        return f"the legacy runtime, imitating PyTorch {old.value} on {torch}"
    return f"plain {torch}" if old is None else f"{old}: Python {facts.get('python', 'of unknown version')}, {torch}"


def _coverage(edits: Edits, runs: Sequence[Run]) -> Coverage:
    executed = scope.executed_lines(runs)
    edited = [Location(path, line) for path, lines in edits.lines.items() for line in lines]
    return Coverage(len(edited), tuple(location for location in edited if location not in executed))
