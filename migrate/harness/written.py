"""The files that two runs wrote: which correspond, and whether they agree."""

import filecmp
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from migrate.harness import contents
from migrate.harness.probe.checkpoints import fingerprint
from migrate.harness.runs import Run
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import Difference, Seen, Unread

_SNIFFED = 4096
_SHORT_TEXT = 2**20  # a longer one is not read if its bytes are the same
_BLOCK = 2**22  # elements
_DRAWINGS = (".svg", ".eps", ".ps", ".pdf")  # text, but full of dates and random ids
_ROUNDED_PIXELS = 0.01  # the share of an image that may be one level off


class Agreed(NamedTuple):
    is_rounded: bool = False


@dataclass(frozen=True)
class Pair:
    """`saves`: on each side, the calls of `torch.save` that gave these bytes. Their values were compared at the call."""

    name: str
    first: Path | None
    second: Path | None
    roots: tuple[Path, Path]  # of the two sides' code
    saves: tuple[set[int], set[int]]
    is_log: bool  # what `logging` wrote was compared as the log, without its times and line numbers

    @property
    def is_text(self) -> bool:
        if not self.first or not self.second or self.is_log or self.name.endswith(_DRAWINGS):
            return False
        if not all(_is_text(path) and not contents.is_pickle(path, self.name) for path in (self.first, self.second)):
            return False
        return self.first.stat().st_size <= _SHORT_TEXT or not filecmp.cmp(self.first, self.second, shallow=False)


def paired(first: Run, second: Run) -> Iterator[Pair]:
    """Names that hold a date or a score may differ; those files are paired in order."""
    mine, theirs = sorted(first.written.keys() - second.written), sorted(second.written.keys() - first.written)
    common = ((name, name) for name in sorted(first.written.keys() & second.written.keys()))
    for name, other_name in (*common, *itertools.zip_longest(mine, theirs)):
        one, other = first.written.get(name), second.written.get(other_name)
        roots = first.subject.side.root, second.subject.side.root
        saves = _saves(first, one), _saves(second, other)
        yield Pair(name or other_name, one, other, roots, saves, name in first.facts.get("log-file", ()))


def _saves(run: Run, path: Path | None) -> set[int]:
    size = f"{path.stat().st_size} " if path else "none"
    alike = [(number, mark) for number, mark in run.facts.get("checkpoint", ()) if mark.startswith(size)]
    own = fingerprint(str(path)) if alike else ""
    return {number for number, mark in alike if mark == own}


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_SNIFFED)
    return b"\0" not in start and "\ufffd" not in start.decode(errors="replace")[:-1]


def compare(pair: Pair, tolerance: Tolerance) -> Difference | Unread | Agreed | None:
    """None for what is compared elsewhere."""
    if pair.first is None or pair.second is None:
        seen = ["written" if path else "not written" for path in (pair.first, pair.second)]
        return _difference(pair, f"the file {pair.name} is on one side only", *seen)
    if all(pair.saves) and pair.saves[0].isdisjoint(pair.saves[1]):
        seen = [f"from call {max(numbers)} of torch.save" for numbers in pair.saves]
        return _difference(pair, f"the file {pair.name} holds another checkpoint", *seen)
    if all(pair.saves) or pair.is_log or pair.is_text:
        return None
    if filecmp.cmp(pair.first, pair.second, shallow=False):
        return Agreed() if pair.first.stat().st_size else None
    sides = zip((pair.first, pair.second), pair.roots, strict=True)
    try:
        return _compare_parts(
            pair, *(contents.parts(path, pair.name, root) for path, root in sides), tolerance=tolerance
        )
    except contents.Unreadable as error:
        return Unread(pair.name, f"its bytes differ, and {error}")


def _compare_parts(pair: Pair, *sides: Iterator[contents.Part], tolerance: Tolerance) -> Difference | Agreed:
    is_rounded = False
    for one, other in itertools.zip_longest(*sides):
        if one is None or other is None or one.label != other.label:
            label = min(part.label for part in (one, other) if part)
            seen = ["written" if part and part.label == label else "not written" for part in (one, other)]
            return _difference(pair, f"{label} in {pair.name} is on one side only", *seen)
        if error := _error(one.value, other.value, tolerance):
            if not (one.is_image and _is_rounding(one.value, other.value, one.is_lossy)):
                summary, distance = f"{one.label} in {pair.name} differs", error if error < math.inf else None
                return Difference("saved", summary, None, _seen(one.value), _seen(other.value), pair.name, distance)
            is_rounded = True
    return Agreed(is_rounded)


def _difference(pair: Pair, summary: str, *texts: str) -> Difference:
    return Difference("saved", summary, None, Seen(text=texts[0]), Seen(text=texts[1]), pair.name)


def _seen(value: Any) -> Seen:
    return Seen(None, value.shape, value.dtype.name) if getattr(value, "shape", ()) else Seen(text=str(value)[:80])


def _error(one: Any, other: Any, tolerance: Tolerance) -> float:
    """0 if they agree, and infinity if no distance can be given. An array is read a block at a time."""
    if not (hasattr(one, "dtype") and hasattr(other, "dtype")):
        return 0.0 if type(one) is type(other) and one == other else math.inf
    if one.shape != other.shape and not one.size == other.size <= 1:
        return math.inf
    are_numbers = all(array.dtype.kind in "biufc" for array in (one, other))
    rtol, atol = tolerance.bounds(*({"float64": "number"}.get(a.dtype.name, a.dtype.name) for a in (one, other)))
    for mine, theirs in zip(_blocks(one), _blocks(other), strict=True):
        if not are_numbers or not (rtol or atol):
            if mine.tolist() != theirs.tolist() if not are_numbers else (mine != theirs).any():
                return float(np.abs(mine * 1.0 - theirs).max() or 1) if are_numbers else math.inf
            continue
        largest = float(np.abs(mine[np.isfinite(mine)] * 1.0).max(initial=0))
        floor = atol if tolerance.atol is not None else min(atol, max(largest / 100, 1e-30))  # small results count too
        if not np.allclose(mine, theirs, rtol, floor, equal_nan=True):
            return float(np.nan_to_num(np.abs(mine * 1.0 - theirs), nan=math.inf, posinf=math.inf).max())
    return 0.0


def _blocks(array: Any) -> Iterator[np.ndarray]:
    if array.size <= 1:
        yield np.asarray(array[()]).ravel()
        return
    rows = max(1, _BLOCK * len(array) // array.size)
    yield from (np.asarray(array[start : start + rows]).ravel() for start in range(0, len(array), rows))


def _is_rounding(one: np.ndarray, other: np.ndarray, is_lossy: bool) -> bool:
    """A JPEG spreads one changed level over its block."""
    if one.shape != other.shape or one.dtype != np.uint8 or len(np.unique(one)) < 64:  # few levels may be labels
        return False
    gaps = np.abs(one.astype(np.int16) - other)
    return bool(gaps.mean() <= 10 * _ROUNDED_PIXELS if is_lossy else gaps.max() <= 1 and gaps.mean() <= _ROUNDED_PIXELS)
