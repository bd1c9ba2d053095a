"""Compare everything that two finished runs left behind."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from migrate.harness import printed, written
from migrate.harness.alignment import Alignment, align
from migrate.harness.divergence import Divergence
from migrate.harness.pairing import Pairing
from migrate.harness.rewording import Wording
from migrate.harness.runs import Run, Runner
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import Difference, Unread

VALUES = "values"


@dataclass
class Compared:
    """`divergences` holds the first difference of each channel: tensors, stdout, the log, each file."""

    pairing: Pairing
    tensors: Alignment
    in_step: bool  # one run followed the other's tape
    divergences: dict[str, Divergence] = field(default_factory=dict)
    text: printed.Tally = field(default_factory=printed.Tally)
    files: int = 0  # that agreed, besides checkpoints and short texts
    unread: list[Unread] = field(default_factory=list)
    rounded_images: list[str] = field(default_factory=list)

    @property
    def may_have_drifted(self) -> bool:
        return self.tensors.rounded and not self.in_step


def compare(
    runner: Runner,
    first: Run,
    second: Run,
    tolerance: Tolerance,
    clocked: Mapping[str, frozenset[printed.Slot]],
    *,
    whole: bool,
) -> Compared:
    pairing = Pairing(first.folder, second.folder, whole=whole)
    tensors = align(pairing, tolerance, in_step=first.has_tape, had_volatile=first.has_volatile)
    result = Compared(pairing, tensors, first.has_tape, {VALUES: tensors.divergence} if tensors.divergence else {})
    clocks_differ = first.facts.get("clock-readings") != second.facts.get("clock-readings")
    rules = printed.Rules(tolerance, whole, tensors.rounded, first.subject.device != second.subject.device)
    for what, streams, is_recorded in _texts(runner, first, second, whole):
        # A recorded line says for itself how often the clock had been read.
        other_times = ("clock" in first.facts and first.tick is None) or (clocks_differ and not is_recorded)
        own = replace(rules, clocked=clocked.get(what, frozenset()), clocks_differ=other_times)
        if divergence := printed.compare_lines(streams[0], streams[1], what, own, result.text):
            result.divergences[what] = replace(divergence, may_be_drift=result.may_have_drifted and pairing.steps > 0)
    for pair in written.paired(first, second):
        if whole:
            _compare_file(pair, tolerance, result)
        elif not pair.is_log and not all(pair.saves):
            result.unread.append(Unread(pair.name, "a run was cut short"))
    return result


def clocked(runner: Runner, one: Run, other: Run) -> dict[str, frozenset[printed.Slot]]:
    """By channel, the numbers that differ between two runs of one side on two clocks."""
    texts = _texts(runner, one, other, whole=True)
    return {what: frozenset(printed.varying(streams[0], streams[1])) for what, streams, _ in texts}


def _compare_file(pair: written.Pair, tolerance: Tolerance, result: Compared) -> None:
    match written.compare(pair, tolerance):
        case Difference() as difference:
            result.divergences[pair.name] = Divergence(math.inf, difference, result.may_have_drifted)
        case Unread() as unread:
            result.unread.append(unread)
        case written.Agreed(is_rounded):
            result.files += 1
            result.rounded_images += [pair.name] * is_rounded


def _texts(runner: Runner, first: Run, second: Run, whole: bool) -> Iterator[tuple[str, list[printed.Stream], bool]]:
    """Each with whether the probe recorded it. pytest's own report tells of versions; its exit status is what counts."""
    runs = first, second

    def streams(lines: list[Iterator[printed.Line]]) -> list[printed.Stream]:
        wording = runner.edits.wording if first.subject.side is not second.subject.side else {}
        pairs = zip(lines, runs, strict=True)
        return [printed.Stream(each, run.root, wording.get(run.subject.role, Wording())) for each, run in pairs]

    for channel, what in (("stdout", "the printed output"), ("log", "the log")):
        lines = [printed.recorded_lines(run.folder, channel, project_only=runner.command.is_pytest) for run in runs]
        yield what, streams(lines), True
    if not whole:
        return  # a run that was cut short may have left half a number in a file
    yield "the output of child processes", streams([printed.file_lines(run.folder / "stdout") for run in runs]), False
    for pair in written.paired(first, second):
        if pair.first and pair.second and pair.is_text:
            lines = [printed.file_lines(path, pair.name) for path in (pair.first, pair.second)]
            yield f"the file {pair.name}", streams(lines), False
