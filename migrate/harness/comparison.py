"""Compare everything that two finished runs left behind."""

import itertools
import math
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from migrate.harness import printed
from migrate.harness.alignment import Alignment, Finding, align
from migrate.harness.pairing import Pairing
from migrate.harness.runs import Run, Runner
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import Difference, Seen

_SNIFFED = 4096
_PICTURES = (".svg", ".eps", ".ps", ".pdf")  # text, but full of dates and random ids
VALUES = "values"


@dataclass
class Compared:
    """`findings` holds the first difference of each channel: tensors, stdout, the log, each file."""

    pairing: Pairing
    tensors: Alignment
    in_step: bool  # one run followed the other's tape
    findings: dict[str, Finding] = field(default_factory=dict)
    printed: int = 0

    @property
    def earliest(self) -> Finding | None:
        return min(self.findings.values(), key=lambda finding: finding.sequence, default=None)


def compare(runner: Runner, first: Run, second: Run, tolerance: Tolerance, *, whole: bool) -> Compared:
    pairing = Pairing(first.folder, second.folder, whole=whole)
    tensors = align(pairing, tolerance, in_step=first.has_tape)
    result = Compared(pairing, tensors, first.has_tape, {VALUES: tensors.finding} if tensors.finding else {})
    reworded = runner.edits.reworded if first.subject.side is not second.subject.side else frozenset()
    rules = printed.Rules(tolerance, whole, tensors.rounded, reworded, first.subject.device != second.subject.device)
    for what, lines in _texts(first, second, runner.command.is_pytest, whole):
        finding, numbers = printed.compare_lines(lines[0], lines[1], (first.root, second.root), what, rules)
        result.printed += numbers
        if finding:
            result.findings[what] = replace(finding, may_be_drift=tensors.rounded and pairing.steps > 0)
    for name, one, other in _files(first, second) if whole else ():
        if one is None or other is None:
            seen = [Seen(text="written" if path else "not written") for path in (one, other)]
            difference = Difference("saved", f"the file {name} is on one side only", None, seen[0], seen[1], name)
            result.findings[name] = Finding(math.inf, difference)
        elif name.endswith((".npy", ".npz")):
            unequal, count = _compare_arrays(name, one, other, tolerance)
            tensors.compared += count
            if unequal:
                result.findings[name] = Finding(math.inf, unequal, tensors.rounded)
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
    for name, one, other in _files(first, second):
        # What `logging` wrote there was compared as the log, without its times and line numbers.
        if name in first.facts.get("log-file", ()) or name.endswith(_PICTURES):
            continue
        if one and other and _is_text(one) and _is_text(other):
            yield f"the file {name}", [printed.file_lines(path, timed, name) for path in (one, other)]


def _files(first: Run, second: Run) -> Iterator[tuple[str, Path | None, Path | None]]:
    """Names that hold a date or a score may differ; those files are paired in order."""
    for name in sorted(first.written.keys() & second.written.keys()):
        yield name, first.written[name], second.written[name]
    mine, theirs = sorted(first.written.keys() - second.written), sorted(second.written.keys() - first.written)
    for one, other in itertools.zip_longest(mine, theirs):
        yield one or other, first.written.get(one), second.written.get(other)


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_SNIFFED)
    return b"\0" not in start and "\ufffd" not in start.decode(errors="replace")[:-1]


def _compare_arrays(name: str, first: Path, second: Path, tolerance: Tolerance) -> tuple[Difference | None, int]:
    mine, theirs = _load_arrays(first), _load_arrays(second)
    for key in mine.keys() & theirs.keys():
        one, other = mine[key], theirs[key]
        rtol, atol = tolerance.bounds(*({"float64": "number"}.get(a.dtype.name, a.dtype.name) for a in (one, other)))
        same_shape = one.shape == other.shape or one.size == other.size <= 1
        if not same_shape or not np.allclose(one.ravel(), other.ravel(), rtol, atol, equal_nan=True):
            error = float(np.abs(one.ravel() * 1.0 - other.ravel()).max()) if same_shape else None
            seen = [Seen(None, array.shape, array.dtype.name) for array in (one, other)]
            return Difference(
                "saved", f"the array {key} in {name} differs".replace("  ", " "), None, seen[0], seen[1], name, error
            ), 0
    return None, len(mine.keys() & theirs.keys())


def _load_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, OSError, zipfile.BadZipFile):
        return {}  # pickled objects are not loaded
    return {
        key: array for key, array in arrays.items() if isinstance(array, np.ndarray) and array.dtype.kind in "biufc"
    }
