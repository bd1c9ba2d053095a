"""Lay curves out for an SVG. A value that the axis cannot hold gets a labelled lane of its own."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from migrate.harness.verdict import Curve

WIDTH, HEIGHT = 520, 206
LEFT, RIGHT, TOP, BOTTOM = 62, 506, 12, 176
_LANE = 24
_TICKS = 4
_WIDEST_LINEAR = 1e3  # the ratio of the largest loss to the smallest
_MOST_DOTS = 60


class Dot(NamedTuple):
    x: float
    y: float
    step: int
    value: float


class Tick(NamedTuple):
    at: float
    label: str


@dataclass(frozen=True)
class Series:
    """A line never crosses a step whose value is not finite."""

    name: str
    lines: list[list[Dot]]
    dots: list[Dot]


@dataclass(frozen=True)
class Plot:
    series: list[Series]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lanes: list[Tick]
    is_logarithmic: bool
    marker: float | None  # where the marked step is


Axis = tuple[Callable[[float], float], dict[float, str]]  # from a value to its share of the height; the labels


def plot(curves: Mapping[str, Curve], last_step: int, marked: int | None, *, logarithmic: bool = False) -> Plot | None:
    values = [value for curve in curves.values() for value in curve.values]
    if not values:
        return None
    finite = [value for value in values if math.isfinite(value)]
    logarithmic = logarithmic or bool(finite and 0 < min(finite) < max(finite) / _WIDEST_LINEAR)
    scaled = [value for value in finite if value or not logarithmic]
    upper = [name for name in ("nan", "inf") if name in map(str, values)]
    lower = ["-inf"] * (-math.inf in values) + ["0.0"] * (logarithmic and 0 in values)
    lanes: dict[str, float] = {name: TOP + _LANE * number for number, name in enumerate(upper)}
    lanes |= {name: BOTTOM - _LANE * number for number, name in enumerate(lower)}
    top, bottom = TOP + _LANE * len(upper), BOTTOM - _LANE * len(lower)
    share, labels = (_logarithmic if logarithmic else _linear)(scaled) if scaled else (float, {})

    def x(step: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * ((step - 1) / (last_step - 1) if last_step > 1 else 0.5), 1)

    def y(value: float) -> float:
        return lanes[str(value)] if str(value) in lanes else round(bottom - (bottom - top) * share(value), 1)

    series = [
        _series(name, [Dot(x(step), y(value), step, value) for step, value in zip(c.steps, c.values, strict=True)])
        for name, c in curves.items()
    ]
    stride = max(1, round(_stride(last_step / (_TICKS + 2))))
    steps = sorted({1, *range(stride, last_step + 1, stride)})
    names = {"nan": "NaN", "inf": "∞", "-inf": "-∞", "0.0": "0"}
    return Plot(
        series,
        [Tick(x(step), f"{step:,}") for step in steps],
        [Tick(round(bottom - (bottom - top) * at, 1), label) for at, label in labels.items()],
        [Tick(at, names[name]) for name, at in lanes.items()],
        logarithmic,
        x(marked) if marked and marked <= last_step else None,
    )


def _series(name: str, dots: list[Dot]) -> Series:
    runs = [(finite, list(run)) for finite, run in itertools.groupby(dots, key=lambda dot: math.isfinite(dot.value))]
    lines = [run for finite, run in runs if finite and len(run) > 1]
    alone = [dot for finite, run in runs if not finite or len(run) == 1 for dot in run]
    return Series(name, lines, dots if len(dots) <= _MOST_DOTS else alone)


def _linear(values: Sequence[float]) -> Axis:
    # In units of the largest, since the range of a diverging loss can overflow.
    unit = 10.0 ** max(-300, math.floor(math.log10(max(map(abs, values)) or 1)))
    low, high = min(values) / unit, max(values) / unit
    stride = _stride((high - low if high - low > 1e-4 else 1) / _TICKS)
    first, last = _around(low / stride, high / stride)
    labels = {(n - first) / (last - first): f"{n * stride * unit:.6g}" for n in range(first, last + 1)}
    return lambda value: (value / unit / stride - first) / (last - first), labels


def _logarithmic(values: Sequence[float]) -> Axis:
    first, last = _around(math.log10(min(values)), math.log10(max(values)))
    stride = math.ceil((last - first) / (_TICKS + 1))
    labels = {(n - first) / (last - first): f"1e{n}" if n else "1" for n in range(first, last + 1) if not n % stride}
    return lambda value: (math.log10(value) - first) / (last - first), labels


def _around(low: float, high: float) -> tuple[int, int]:
    first, last = math.floor(low), math.ceil(high)
    return (first, last) if first < last else (first - 1, last + 1)


def _stride(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
