"""Follow two runs step by step, past their first difference: the loss of each, and how far apart they are."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from migrate.harness import records
from migrate.harness.pairing import Pairing
from migrate.harness.values import largest_error, total
from migrate.harness.verdict import Curve, History

MOST_SPANS = 128
# On a tape the parameters are taken over, and the update is what shows an error.
_MEASURES = {
    "output": "outputs",
    "loss": "outputs",
    "gradient": "gradients",
    "autograd.grad": "gradients",
    "parameter": "parameters",
    "update": "parameters",
}

Point = tuple[int, float]


class Thinned:
    """A curve of bounded size. Nothing is averaged, so each point was measured and a spike stays in view."""

    def __init__(self) -> None:
        self._width = 1
        self._spans: dict[int, list[Point]] = {}

    def add(self, step: int, value: float) -> None:
        self._keep((step, value))
        while len(self._spans) > MOST_SPANS:
            points, self._spans, self._width = self._points(), {}, 2 * self._width
            for point in points:
                self._keep(point)

    def curve(self) -> Curve:
        points = self._points()
        return Curve(tuple(step for step, _ in points), tuple(value for _, value in points), self._width)

    def _keep(self, point: Point) -> None:
        """Of each span of steps: the lowest, the highest, and the first that is not finite."""
        span = (point[0] - 1) // self._width
        points = [*self._spans.get(span, ()), point]
        finite = sorted((p for p in points if math.isfinite(p[1])), key=lambda p: p[1])
        self._spans[span] = [*finite[:1], *finite[1:][-1:], *[p for p in points if not math.isfinite(p[1])][:1]]

    def _points(self) -> list[Point]:
        return sorted(itertools.chain.from_iterable(self._spans.values()))


def history(pairing: Pairing, *, in_step: bool) -> History | None:
    """`None` if neither run trained."""
    first, second = (_losses(folder) for folder in pairing.folders)
    if not (first.steps or second.steps or pairing.steps):
        return None
    return History(first, second, _errors(pairing), in_step)


def _losses(folder: Path) -> Curve:
    """Summed over a step, since a port may merge two `backward` calls into one."""
    losses = Thinned()
    for step, events in itertools.groupby(records.events(folder, "loss"), key=lambda event: event.step):
        losses.add(step + 1, sum(map(total, events)))
    return losses.curve()


def _errors(pairing: Pairing) -> dict[str, Curve]:
    curves: defaultdict[str, Thinned] = defaultdict(Thinned)
    pairs = ((one, other) for one, other in pairing if one and other and one.kind in _MEASURES)
    for step, of_step in itertools.groupby(pairs, key=lambda pair: pair[0].step):
        errors = ((_MEASURES[one.kind], largest_error(one, other)) for one, other in of_step)
        for measure, error in _largest(errors).items():
            curves[measure].add(step + 1, error)
    return {measure: thinned.curve() for measure, thinned in curves.items()}


def _largest(errors: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    largest: dict[str, float] = {}
    for measure, error in errors:
        if error is not None:
            largest[measure] = max(error, largest.get(measure, 0.0), key=_gravity)
    return largest


def _gravity(error: float) -> tuple[float, bool]:
    """NaN on both sides says more than an error of 0, and less than any other."""
    return (0.0, True) if math.isnan(error) else (error, False)
