"""Compare the tensors of two events that correspond."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from migrate.harness.records import Event, Value
from migrate.harness.tolerance import Tolerance

Floats = NDArray[np.float64]

# What only one torch version keeps in a state dict.
_BOOKKEEPING = ("num_batches_tracked']", "running_mean']", "running_var']")
_NUMBERED_STATE = re.compile(r"\['state'\]\[\d+\]")  # an optimiser numbers its parameters as they were defined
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
    mine, theirs = _own_values(first), _own_values(second)
    alternatives = second.values()[len(theirs) :] if first.kind == "update" else []
    scale = max((_peak(value) for value in mine), default=0.0) if first.kind in ("gradient", "state") else None
    places = dict(zip(map(id, mine), first.header.get("order", ()), strict=False))
    for one, other in sorted(_pairs(first.kind, mine, theirs), key=lambda pair: places.get(id(pair[0]), math.inf)):
        if one is None or other is None:
            if _matters_alone(first.kind, one or other):
                yield Mismatch("is on one side only", one, other)
            continue
        if not _same_shape(one, other, loosely=_is_inner(first, second)):
            yield Mismatch("has another shape", one, other)
            continue
        if one.data == other.data and (one.stored_as, one.checksum) == (other.stored_as, other.checksum):
            continue
        rtol, atol = _bounds(first, one, other, scale, tolerance)
        mismatch = _compare(one, other, rtol, atol)
        if mismatch and not (alternatives and not _compare(one, alternatives[theirs.index(other)], rtol, atol)):
            yield mismatch


def largest_error(first: Event, second: Event) -> float | None:
    """Whatever the tolerance. Infinite where values cannot be subtracted, and `None` if there are none."""
    error = 0.0 if first.payload and first.is_identical(second) else _largest_gap(first, second)
    return math.nan if error == 0 and has_nan(first) else error  # 0 would say that all is well


def total(event: Event) -> float:
    return sum(sum(_floats(value).tolist()) for value in event.values())


def has_nan(event: Event) -> bool:
    return any(np.isnan(np.frombuffer(value.data, value.stored_as)).any() for value in event.values())


def _largest_gap(first: Event, second: Event) -> float | None:
    errors = []
    for one, other in _pairs(first.kind, _own_values(first), _own_values(second)):
        if one is None or other is None:
            errors += [math.inf] * _matters_alone(first.kind, one or other)
        elif _same_shape(one, other, loosely=_is_inner(first, second)) and _length(one) == _length(other):
            errors.append(float(_gaps(_floats(one), _floats(other)).max(initial=0.0)))
        else:
            errors.append(math.inf)
    return max(errors, default=None)


def _own_values(event: Event) -> list[Value]:
    """An update may be followed by the one that old Adam would have made."""
    return event.values()[: len(event.header["peaks"])] if event.kind == "update" else event.values()


def _is_inner(*events: Event) -> bool:
    return any(event.header.get("inner") for event in events)


def _pairs(kind: str, mine: list[Value], theirs: list[Value]) -> Iterator[tuple[Value | None, Value | None]]:
    """By position, or else by name; what is left over was perhaps renamed or moved."""
    if len(mine) == len(theirs) and kind != "saved":
        yield from zip(mine, theirs, strict=True)
        return
    unmatched, left = {value.name: value for value in theirs}, []
    for value in mine:
        if value.name in unmatched and not _NUMBERED_STATE.search(value.name):
            yield value, unmatched.pop(value.name)
        else:
            left.append(value)
    left, rest = ([value for value in side if _matters_alone(kind, value)] for side in (left, unmatched.values()))
    if len(left) != len(rest):
        yield from ((value, None) for value in left)
        yield from ((None, value) for value in rest)
        return
    for value in left:
        partner = min(rest, key=partial(_distance, value))
        rest.remove(partner)
        yield value, partner


def _distance(one: Value, other: Value) -> tuple[float, bool]:
    is_comparable = _same_shape(one, other, loosely=False) and _length(one) == _length(other)
    gap = float(_gaps(_floats(one), _floats(other)).max(initial=0.0)) if is_comparable else math.inf
    return gap, one.name != other.name


def _matters_alone(kind: str, value: Value | None) -> bool:
    if value is None or kind in ("parameter", "state", "buffer"):  # gradients and outputs tell whether it is used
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
        case "state":  # it sums gradients and their squares
            rtol *= _UPDATE_SLACK
    if tolerance.atol is not None:
        return rtol, atol
    if scale is not None:  # gradients can be small throughout, and Adam makes steps of full size from them
        atol = min(atol, rtol * scale)
    # Rounding errors follow the size of the terms that were summed, even where the sum is near zero.
    magnitudes = np.abs(_floats(one))
    typical = float(np.median(magnitudes[np.isfinite(magnitudes)])) if np.isfinite(magnitudes).any() else 0.0
    return rtol, max(atol, rtol * typical / 10)


def _compare(one: Value, other: Value, rtol: float, atol: float) -> Mismatch | None:
    if _length(one) != _length(other):
        return Mismatch("has another dtype", one, other)
    mine, theirs = _floats(one), _floats(other)
    gaps = _gaps(mine, theirs)
    with np.errstate(all="ignore"):
        allowed = np.maximum(rtol * np.maximum(np.abs(mine), np.abs(theirs)), atol)
        wrong = np.isinf(gaps) | (gaps > allowed)
        if not wrong.any():
            integers = all(np.dtype(value.stored_as).kind in "iu" for value in (one, other))
            if integers:  # a double cannot hold every int64
                same = np.array_equal(
                    np.frombuffer(one.data, one.stored_as), np.frombuffer(other.data, other.stored_as)
                )
            else:
                same = None in (one.checksum, other.checksum) or one.checksum == other.checksum
            return None if same else Mismatch("differs", one, other)
        gaps = np.where(wrong, gaps, 0)
        worst = int(gaps.argmax())
        relative = float(np.linalg.norm(gaps) / np.linalg.norm(mine))
    return Mismatch("differs", one, other, float(gaps[worst]), (float(mine[worst]), float(theirs[worst])), relative)


def _gaps(mine: Floats, theirs: Floats) -> Floats:
    """Two NaNs, or two equal infinities, are no gap. Against anything else they are an infinite one."""
    with np.errstate(all="ignore"):
        gaps = np.abs(mine - theirs)
    gaps[np.isnan(gaps)] = np.inf
    gaps[(mine == theirs) | (np.isnan(mine) & np.isnan(theirs))] = 0
    return gaps


def _length(value: Value) -> int:
    return len(value.data) // np.dtype(value.stored_as).itemsize


def _floats(value: Value) -> Floats:
    return np.frombuffer(value.data, value.stored_as).astype(np.float64)


def _peak(value: Value) -> float:
    magnitudes = np.abs(_floats(value))
    return float(magnitudes.max(initial=0.0, where=np.isfinite(magnitudes)))
