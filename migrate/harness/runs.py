"""Observed runs of one side: what to ask of the probe, and what it left behind."""

import itertools
import os
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import migrate
from migrate import legacy
from migrate.differences.helpers import random_transforms
from migrate.differences.libraries.torchvision import SEEDED, SEEDED_BY_NUMPY
from migrate.harness import records, room
from migrate.harness.commands import Command
from migrate.harness.edits import Edits
from migrate.harness.isolation import run_isolated
from migrate.harness.limits import Limits
from migrate.harness.outcome import Outcome
from migrate.harness.scratch import Scratch
from migrate.harness.sides import Side
from migrate.harness.verdict import subject_name
from migrate.harness.workspace import Workspace
from migrate.release import Release
from migrate.system import progress

_MAY_ALLOCATE = re.compile(rb"(?:Tensor|tensor|\bnew|empty(?:_like)?|resize_|resize_as_)\s*\((?!\s*\[)")
# Seconds for each reading of the simulated clock. Floats hold both exactly, and the second shows in any unit.
TICK, LONG_TICK = 7 / 512, 3671 + 157 / 512


@dataclass(frozen=True)
class Subject:
    """One side on one device. `runtime` is the release to imitate, or an interpreter to use as it is."""

    role: str
    side: Side
    runtime: Release | Path
    device: str

    @property
    def name(self) -> str:
        return subject_name(self.role, self.device)

    @property
    def is_todays_torch(self) -> bool:
        return isinstance(self.runtime, Release) or self.role == "after"


@dataclass(frozen=True)
class Run:
    subject: Subject
    folder: Path
    root: Path  # where the scratch copy was
    outcome: Outcome
    written: dict[str, Path]  # files that the program wrote, by their path from the root
    tick: float | None  # `None` on the real clock

    @property
    def has_volatile(self) -> bool:
        is_real = any(version.startswith("0.3") for version in self.facts.get("torch", ()))
        return is_real or self.subject.runtime is Release.V0_3_1

    @property
    def has_tape(self) -> bool:
        return (self.folder / "tape").exists()

    @cached_property
    def facts(self) -> dict[str, list[Any]]:
        return records.facts(self.folder)

    @property
    def steps(self) -> int:
        """Optimiser steps, or else backward passes."""
        return self._kinds["learning rate"] or self._kinds["loss"]

    @property
    def progress(self) -> int:
        """How much it recorded: a measure of how far it got."""
        return self._kinds.total() or sum(1 for _ in records.texts(self.folder))

    @property
    def has_computed(self) -> bool:
        return bool(self._kinds)

    @cached_property
    def _kinds(self) -> Counter[str]:
        return Counter(event.kind for event in records.events(self.folder))


class Runner:
    """Runs one command.

    A subject starts from its state in `starts`, or else from a fresh copy. While `keeps_ends`, `ends` has the state
    that each subject's latest whole run left, for the next command to start from.
    """

    def __init__(
        self, command: Command, edits: Edits, limits: Limits, workspace: Workspace, starts: Mapping[Subject, Path]
    ) -> None:
        self.command, self.edits, self.limits, self.workspace, self.starts = command, edits, limits, workspace, starts
        self.folder = Path(tempfile.mkdtemp(prefix="command", dir=workspace.folder))
        self.keeps_ends, self.ends = False, dict(starts)
        self.tick: float | None = TICK
        self._start = float(int(time.time()))
        self._numbers = itertools.count()
        self._first_runs: dict[Subject, Run] = {}

    def first_run(self, subject: Subject, follow: Run | None = None) -> Run:
        if subject not in self._first_runs:
            run = self.run(subject, follow=follow)
            if not self._first_runs and run.outcome.failed and "clock" in run.facts:
                run = self._on_real_clock(run)
            self._first_runs[subject] = run
        return self._first_runs[subject]

    def _on_real_clock(self, failed: Run) -> Run:
        """A program that waits for something by the clock can give up too early on a simulated one."""
        self.tick = None
        run = self.run(failed.subject)
        if run.outcome.failed:
            self.tick = TICK
            return failed
        return run

    def _old_transforms(self) -> tuple[str, dict[str, str]] | None:
        """Beside a real torchvision 0.2, today's transforms must draw as that does."""
        versions = [version for run in self.first_runs for version in run.facts.get("old-torchvision", ())]
        if not versions:
            return None
        helpers = SEEDED.helpers | (SEEDED_BY_NUMPY.helpers if versions[0] == "0.2.0" else {})  # type: ignore[operator]
        return random_transforms.__file__, {name: helper.rpartition(".")[2] for name, helper in helpers.items()}

    @property
    def first_runs(self) -> list[Run]:
        return list(self._first_runs.values())

    def run(
        self,
        subject: Subject,
        *,
        tick: float | None = None,
        trace: bool = False,
        record_tape: bool = False,
        follow: Run | None = None,
        max_steps: int | None = None,
    ) -> Run:
        """If `follow` has a tape, this run takes over its gradients and parameters at each step.

        A run with a `tick` of its own, like a traced one, is only looked at, and leaves nothing to the next command.
        """
        folder = self.folder / f"run{next(self._numbers)}"
        runtime, side = subject.runtime, subject.side
        if start := self.starts.get(subject):
            scratch = Scratch.resumed(side.root, self.workspace, start)
        else:
            scratch = Scratch.of(side.root, self.workspace, side.replaced)
        if not isinstance(runtime, Release):
            scratch.replace(side.notebook_as_script(self.command.script))
        is_first_after = subject.role == "after" and subject not in self._first_runs
        observe = {
            "device": subject.device,
            "clock": [self._start, tick or self.tick],
            "places": self.edits.places[subject.role],
            "old_transforms": self._old_transforms(),
            "tape": str((follow.folder if follow else folder) / "tape"),
            "tape_use": ("follow" if follow.has_tape else None) if follow else _tape_use(subject, record_tape),
            "kinks": record_tape or (follow is not None and "kinks" in follow.facts),
            "covered": self.edits.watched if is_first_after else {},
            "ties": subject.role == "after",
            "imported": sorted(side.imported),
            "hazards": subject.is_todays_torch,
            "allocating": _allocating_lines(subject.side),
            "tool": [str(Path(migrate.__file__).parent), str(Path(sys.executable).parent)],
        }
        stand_in = None if subject.device == "cuda" else subject.device
        trace_file = folder / "trace.json" if trace else None
        code = "old" if subject.role == "before" else "migrated"
        with progress.stage(f"Running the {code} code on {subject.device}{' again' * (subject in self._first_runs)}"):
            outcome = run_isolated(
                self.command,
                scratch,
                legacy.Settings(scratch.root, runtime, stand_in, trace_file)
                if isinstance(runtime, Release)
                else runtime,
                replace(self.limits, max_steps=min(filter(None, [max_steps, self.limits.max_steps]), default=None)),
                folder,
                aliases=[self.edits.before.root, self.edits.after.root],
                observe=observe,
            )
        room.check(folder, outcome)
        written = _keep_results(scratch, folder)
        if self.keeps_ends and not (trace or tick):
            self.ends[subject] = self.folder / subject.name
            scratch.keep(self.ends[subject])
        else:
            scratch.discard()
        return Run(subject, folder, scratch.root, outcome, written, tick or self.tick)


def _tape_use(subject: Subject, always: bool) -> str | None:
    return "record" if always else "record for Adam" if subject.role == "before" else None


def _allocating_lines(side: Side) -> dict[str, list[int]]:
    found = {
        path: [number for number, line in enumerate(text.splitlines(), 1) if _MAY_ALLOCATE.search(line)]
        for path, text in side.sources.items()
    }
    return {path: lines for path, lines in found.items() if lines}


def _keep_results(scratch: Scratch, folder: Path) -> dict[str, Path]:
    kept = {}
    for number, (real, path) in enumerate(sorted(scratch.written().items())):
        name = Path(os.path.relpath(real, scratch.project))
        is_cache = any(part.startswith(".") and part != ".." for part in name.parts)
        if path.is_file() and not is_cache and name.suffix not in (".py", ".pyc"):
            kept[name.as_posix()] = copy = folder / f"written{number}"
            try:
                os.link(path, copy)  # takes no room, and nothing writes to this state again
            except OSError:
                shutil.copyfile(path, copy)
    return kept
