"""Compare the tensors of two events that correspond."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from migrate.harness.records import Event, Value
from migrate.harness.tolerance import Tolerance

Floats = NDArray[np.float64]

# What only one torch version keeps in a state dict.
_BOOKKEEPING = ("num_batches_tracked']", "running_mean']", "running_var']")
# The length of a whole update is a coarse check for when the weights move too little to show a change.
_STEP_SIZE_RTOL, _STEP_SIZE_RTOL_ADAM = 5e-3, 5e-2
_UPDATE_SLACK = 10  # an update is a difference of close numbers, so it has fewer good digits than they do


@dataclass(frozen=True)
class Mismatch:
    problem: str
    first: Value | None
    second: Value | None
    error: float | None = None
    worst: tuple[float, float] | None = None  # the two elements that are furthest apart
    relative: float = math.inf  # the error's length over the tensor's


def mismatches(first: Event, second: Event, tolerance: Tolerance) -> Iterator[Mismatch]:
    mine, theirs = first.values(), second.values()
    alternatives: list[Value] = []
    if first.kind == "update":  # the second half, if any, is the update that old Adam would have made
        count = len(second.header["peaks"])
        mine, theirs, alternatives = mine[: len(first.header["peaks"])], theirs[:count], theirs[count:]
    scale = max((_peak(value) for value in mine), default=0.0) if first.kind == "gradient" else None
    for one, other in _pairs(first.kind, mine, theirs):
        if one is None or other is None:
            if _matters_alone(first.kind, one or other):
                yield Mismatch("is on one side only", one, other)
            continue
        if not _same_shape(one, other, loosely=bool(first.header.get("inner") or second.header.get("inner"))):
            yield Mismatch("has another shape", one, other)
            continue
        if one.data == other.data and (one.stored_as, one.checksum) == (other.stored_as, other.checksum):
            continue
        rtol, atol = _bounds(first, one, other, scale, tolerance)
        mismatch = _compare(one, other, rtol, atol)
        if mismatch and not (alternatives and not _compare(one, alternatives[theirs.index(other)], rtol, atol)):
            yield mismatch


def has_nan(event: Event) -> bool:
    return any(np.isnan(_floats(value)).any() for value in event.values())


def _pairs(kind: str, mine: list[Value], theirs: list[Value]) -> Iterator[tuple[Value | None, Value | None]]:
    """By position, or else by name; what is left over was perhaps renamed."""
    if len(mine) == len(theirs) and (kind != "saved" or [v.name for v in mine] == [v.name for v in theirs]):
        yield from zip(mine, theirs, strict=True)
        return
    unmatched, left = list(theirs), []
    for value in mine:
        partner = next((other for other in unmatched if other.name == value.name), None)
        if partner is None:
            left.append(value)
        else:
            unmatched.remove(partner)
            yield value, partner
    left, unmatched = ([value for value in side if _matters_alone(kind, value)] for side in (left, unmatched))
    if len(left) == len(unmatched):
        yield from zip(left, unmatched, strict=True)
    else:
        yield from ((value, None) for value in left)
        yield from ((None, value) for value in unmatched)


def _matters_alone(kind: str, value: Value | None) -> bool:
    if value is None or kind == "parameter":  # its gradient tells whether it is trained
        return False
    if kind in ("gradient", "update"):
        return bool(_floats(value).any())
    return not value.name.endswith(_BOOKKEEPING)


def _same_shape(one: Value, other: Value, loosely: bool) -> bool:
    """One number is one number, and empty is empty. Inside a model, a port may move a `squeeze`."""
    size = math.prod(one.shape)
    if size != math.prod(other.shape):
        return False
    if loosely:
        return [n for n in one.shape if n != 1] == [n for n in other.shape if n != 1] or size == 0
    return size <= 1 or one.shape == other.shape


def _bounds(event: Event, one: Value, other: Value, scale: float | None, tolerance: Tolerance) -> tuple[float, float]:
    rtol, atol = tolerance.bounds(one.dtype, other.dtype)
    resolution = 2.0**-52 if one.dtype == "float64" else 2.0**-10 if "16" in one.dtype else 2.0**-23
    match event.kind:
        case "learning rate":
            return rtol, 0.0
        case "parameter" if event.header.get("taken_over"):
            # They were equal after the last step. A slight change between steps would add up unseen.
            return rtol / 100, max(rtol / 100 * _peak(one), tolerance.atol or 0.0)
        case "step size":
            coarse = _STEP_SIZE_RTOL_ADAM if event.header["default_adam"] else _STEP_SIZE_RTOL
            return max(rtol, coarse), max(2 * resolution * event.header["norm"], tolerance.atol or 0.0)
        case "update":
            names = [header[0] for header in event.header["values"]]
            peak = event.header["peaks"][names.index(one.name)]
            return _UPDATE_SLACK * rtol, max(4 * resolution * peak, rtol * _peak(one), tolerance.atol or 0.0)
    if tolerance.atol is not None:
        return rtol, atol
    if scale is not None:  # gradients can be small throughout, and Adam makes steps of full size from them
        atol = min(atol, rtol * scale)
    # Rounding errors follow the size of the terms that were summed, even where the sum is near zero.
    magnitudes = np.abs(_floats(one))
    typical = float(np.median(magnitudes[np.isfinite(magnitudes)])) if np.isfinite(magnitudes).any() else 0.0
    return rtol, max(atol, rtol * typical / 10)


def _compare(one: Value, other: Value, rtol: float, atol: float) -> Mismatch | None:
    if len(one.data) // np.dtype(one.stored_as).itemsize != len(other.data) // np.dtype(other.stored_as).itemsize:
        return Mismatch("has another dtype", one, other)
    mine, theirs = _floats(one), _floats(other)
    with np.errstate(all="ignore"):
        gaps = np.abs(mine - theirs)
        allowed = np.maximum(rtol * np.maximum(np.abs(mine), np.abs(theirs)), atol)
        wrong = ~((np.isfinite(gaps) & (gaps <= allowed)) | (mine == theirs) | (np.isnan(mine) & np.isnan(theirs)))
        if not wrong.any():
            integers = all(np.dtype(value.stored_as).kind in "iu" for value in (one, other))
            if integers:  # a double cannot hold every int64
                same = np.array_equal(
                    np.frombuffer(one.data, one.stored_as), np.frombuffer(other.data, other.stored_as)
                )
            else:
                same = None in (one.checksum, other.checksum) or one.checksum == other.checksum
            return None if same else Mismatch("differs", one, other)
        gaps = np.where(wrong, np.nan_to_num(gaps, nan=np.inf, posinf=np.inf), 0)
        worst = int(gaps.argmax())
        relative = float(np.linalg.norm(gaps) / np.linalg.norm(mine))
    return Mismatch("differs", one, other, float(gaps[worst]), (float(mine[worst]), float(theirs[worst])), relative)


def _floats(value: Value) -> Floats:
    return np.frombuffer(value.data, value.stored_as).astype(np.float64)


def _peak(value: Value) -> float:
    magnitudes = np.abs(_floats(value))
    return float(magnitudes.max(initial=0.0, where=np.isfinite(magnitudes)))
