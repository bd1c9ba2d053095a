"""Run the migrated code as the user would: on plain torch, on this machine's devices, with no stand-in."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from migrate.harness import records
from migrate.harness.commands import parse
from migrate.harness.isolation import run_isolated
from migrate.harness.limits import Limits
from migrate.harness.outcome import Outcome
from migrate.harness.scratch import Scratch
from migrate.harness.sides import Side
from migrate.harness.verdict import Location
from migrate.harness.workspace import workspace
from migrate.system import progress


@dataclass(frozen=True)
class Tried:
    outcome: Outcome
    lines: list[Location]  # in the order in which each first ran


def try_out(side: Side, commands: Sequence[str], limits: Limits, must_work: Sequence[bool]) -> list[Tried]:
    """The commands share one copy. None runs after one has failed that `must_work`."""
    tried = []
    with workspace() as place:
        scratch = Scratch.of(side.root, place, side.replaced)
        for number, command in enumerate(map(parse, commands)):
            folder = place.folder / f"run{number}"
            scratch.replace(side.notebook_as_script(command.script))
            with progress.stage(f"Running `{command.text}` on {side.name}"):
                outcome = run_isolated(command, scratch, Path(sys.executable), limits, folder, follow_lines=True)
            tried.append(Tried(outcome, [Location(*line) for line in records.json_lines(folder / "lines")]))
            if outcome.failed and must_work[number]:
                break
    return tried
