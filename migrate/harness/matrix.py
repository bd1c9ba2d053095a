"""Compare the two sides on each device, and say which devices that really covered."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from migrate.harness.devices import SIMULATED
from migrate.harness.edits import Edits
from migrate.harness.runs import Run, Runner, Subject
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import DEVICES, RAN, Comparison, Result
from migrate.release import Release

_UNUSED = "the migrated program never put a tensor on the GPU"
_USED_BY_FACT = {"cuda": "gpu", SIMULATED: "cuda-stand-in"}


@dataclass
class Matrix:
    """Unless the `devices` were `asked` for, the CPU or the simulated GPU is left out if the old code refuses it."""

    edits: Edits
    old: Release | Path
    devices: Sequence[str]
    asked: bool
    tolerance: Tolerance
    compared: set[str] = field(default_factory=set)
    left_out: dict[str, str] = field(default_factory=dict)  # by device, the reason

    def compare(self, runner: Runner) -> list[Comparison]:
        found = {device: self._judge(runner, self._before(device), self._after(device)) for device in self.devices}
        old_runs = {device: runner.first_run(self._before(device)) for device in self.devices}
        usable = [
            device for device in self.devices if self.asked or device == "cuda" or not _is_refused(device, old_runs)
        ]
        results = []
        for device, comparison in found.items():
            if device not in usable:
                self.left_out[device] = f"the old code does not run there: {old_runs[device].outcome.error}"
            elif self._is_unused(runner, device, comparison) and (len(usable) > 1 or device == "cuda"):
                self.left_out[device] = _UNUSED
                if self.asked and device == "cuda":
                    reason, names = "the program never put a tensor on the GPU", (comparison.first, comparison.second)
                    results.append(Comparison(comparison.command, *names, Result.NOT_COMPARED, reason))
            else:
                results.append(comparison)
                if device != "cuda" or "gpu" in self._facts(runner, device):
                    self.compared.add(device)
        if {"cpu", "cuda"} <= set(usable) and "gpu" in self._facts(runner, "cuda"):
            results += self._cpu_against_cuda(runner)
        return results

    def statuses(self) -> dict[str, str]:
        return {device: self._status(device) for device in DEVICES if device != SIMULATED or device in self.devices}

    def _status(self, device: str) -> str:
        if device not in self.devices:
            return "not run (not asked for)" if self.asked else "not run (no GPU)"
        return RAN if device in self.compared else f"not run ({self.left_out.get(device, _UNUSED)})"

    def _is_unused(self, runner: Runner, device: str, comparison: Comparison) -> bool:
        is_gpu = device in _USED_BY_FACT
        return (
            is_gpu
            and comparison.result is Result.EQUIVALENT
            and _USED_BY_FACT[device] not in self._facts(runner, device)
        )

    def _cpu_against_cuda(self, runner: Runner) -> list[Comparison]:
        pair = self._after("cpu"), self._after("cuda")
        finished = [run.subject for run in runner.first_runs if not run.outcome.failed]
        if not all(subject in finished for subject in pair):
            return []
        runner.keeps_ends = False
        if runner.starts:  # each device trained its own checkpoint, and rounding has set those apart
            starts = dict.fromkeys(pair, runner.starts[pair[0]])
            runner = Runner(runner.command, self.edits, runner.limits, runner.workspace, starts)
        return [self._judge(runner, *pair)]

    def _judge(self, runner: Runner, first: Subject, second: Subject) -> Comparison:
        from migrate.harness.judge import Judge  # it imports NumPy, whose absence has been reported by now

        return Judge(runner, first, second, self.tolerance).decide()

    def _facts(self, runner: Runner, device: str) -> set[str]:
        return {name for run in runner.first_runs if run.subject == self._after(device) for name in run.facts}

    def _before(self, device: str) -> Subject:
        return Subject("before", self.edits.before, self.old, device)

    def _after(self, device: str) -> Subject:
        return Subject("after", self.edits.after, Path(sys.executable), device)


def _is_refused(device: str, old_runs: dict[str, Run]) -> bool:
    """It failed, or a guard ended it before any work, and on another device it ran."""

    def works(run: Run) -> bool:
        return not run.outcome.failed and (run.has_computed or "chose-to-exit" not in run.facts)

    return not works(old_runs[device]) and any(map(works, old_runs.values()))
