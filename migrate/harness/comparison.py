"""Compare everything that two finished runs left behind."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from migrate.harness import printed, written
from migrate.harness.alignment import Alignment, align
from migrate.harness.divergence import Divergence
from migrate.harness.pairing import Pairing
from migrate.harness.runs import Run, Runner
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import Difference, Seen

_PICTURES = (".svg", ".eps", ".ps", ".pdf")  # text, but full of dates and random ids
VALUES = "values"


@dataclass
class Compared:
    """`divergences` holds the first difference of each channel: tensors, stdout, the log, each file."""

    pairing: Pairing
    tensors: Alignment
    in_step: bool  # one run followed the other's tape
    divergences: dict[str, Divergence] = field(default_factory=dict)
    printed: int = 0

    @property
    def earliest(self) -> Divergence | None:
        return min(self.divergences.values(), key=lambda divergence: divergence.sequence, default=None)


def compare(runner: Runner, first: Run, second: Run, tolerance: Tolerance, *, whole: bool) -> Compared:
    pairing = Pairing(first.folder, second.folder, whole=whole)
    tensors = align(pairing, tolerance, in_step=first.has_tape)
    result = Compared(pairing, tensors, first.has_tape, {VALUES: tensors.divergence} if tensors.divergence else {})
    reworded = runner.edits.reworded if first.subject.side is not second.subject.side else frozenset()
    rules = printed.Rules(tolerance, whole, tensors.rounded, reworded, first.subject.device != second.subject.device)
    for what, lines in _texts(first, second, runner.command.is_pytest, whole):
        divergence, numbers = printed.compare_lines(lines[0], lines[1], (first.root, second.root), what, rules)
        result.printed += numbers
        if divergence:
            result.divergences[what] = replace(
                divergence, may_be_drift=tensors.rounded and pairing.steps > 0 and not first.has_tape
            )
    for name, one, other in written.paired(first, second) if whole else ():
        if one is None or other is None:
            seen = [Seen(text="written" if path else "not written") for path in (one, other)]
            difference = Difference("saved", f"the file {name} is on one side only", None, seen[0], seen[1], name)
            result.divergences[name] = Divergence(math.inf, difference)
        elif name.endswith((".npy", ".npz")):
            unequal, count = written.compare_arrays(name, one, other, tolerance)
            tensors.compared += count
            if unequal:
                result.divergences[name] = Divergence(math.inf, unequal, tensors.rounded and not first.has_tape)
    return result


def _texts(first: Run, second: Run, is_pytest: bool, whole: bool) -> Iterator[tuple[str, list[Iterator[printed.Line]]]]:
    """pytest's own report tells of warnings and versions; its exit status is what counts."""
    runs, dates = (first, second), first.reads_dates or second.reads_dates
    for channel, what in (("stdout", "the printed output"), ("log", "the log")):
        yield (
            what,
            [printed.recorded_lines(run.folder, channel, project_only=is_pytest, always_timed=dates) for run in runs],
        )
    if not whole:
        return  # a run that was cut short may have left half a number in a file
    timed = dates or any("clock" in run.facts for run in runs)
    yield "the output of child processes", [printed.file_lines(run.folder / "stdout", timed) for run in runs]
    for name, one, other in written.paired(first, second):
        # What `logging` wrote there was compared as the log, without its times and line numbers.
        if name in first.facts.get("log-file", ()) or name.endswith(_PICTURES):
            continue
        if one and other and written.is_text(one) and written.is_text(other):
            yield f"the file {name}", [printed.file_lines(path, timed, name) for path in (one, other)]
