"""A verdict as the page shows it: the device matrix and the plots."""

from dataclasses import dataclass

from migrate.harness.verdict import RAN, Comparison, Curve, History, Result, Verdict, subject_name
from migrate.report.html.plot import Plot, plot

COLUMNS = {
    "CPU": (("before", "cpu"), ("after", "cpu")),
    "Simulated GPU": (("before", "simulated"), ("after", "simulated")),
    "CUDA": (("before", "cuda"), ("after", "cuda")),
    "After: CPU against CUDA": (("after", "cpu"), ("after", "cuda")),
}
MEASURES = ("outputs", "gradients", "parameters")


def columns(verdict: Verdict) -> list[str]:
    return [title for title, subjects in COLUMNS.items() if all(device in verdict.devices for _, device in subjects)]


def matrix(verdict: Verdict) -> dict[str, list[list[Comparison] | str]]:
    """For each command and column: what was compared, or why nothing was."""
    rows: dict[str, list[list[Comparison] | str]] = {}
    for command in dict.fromkeys(comparison.command for comparison in verdict.comparisons):
        rows[command] = []
        for subjects in (COLUMNS[title] for title in columns(verdict)):
            key = command, *(subject_name(*subject) for subject in subjects)
            found = [each for each in verdict.comparisons if (each.command, each.first, each.second) == key]
            excuses = (verdict.devices[device] for _, device in subjects if verdict.devices[device] != RAN)
            rows[command].append(found or next(excuses, "not run"))
    return rows


@dataclass(frozen=True)
class Plots:
    loss: Plot | None
    error: Plot | None
    is_exact: bool  # every error is 0
    span: int
    columns: dict[str, dict[int, float]]
    steps: list[int]


def plots(comparison: Comparison, history: History) -> Plots:
    losses = {comparison.first: history.first_loss, comparison.second: history.second_loss}
    errors = {measure: history.errors.get(measure, Curve((), ())) for measure in MEASURES}
    curves = {f"loss {name}": curve for name, curve in losses.items()}
    curves |= {f"error of {name}": curve for name, curve in errors.items()}
    steps = sorted({step for curve in curves.values() for step in curve.steps})
    last = max(steps, default=1)
    marked = comparison.difference.step if comparison.difference and comparison.result is Result.DIFFERENT else None
    return Plots(
        plot(losses, last, marked),
        plot(errors, last, marked, logarithmic=True),
        not any(value for curve in errors.values() for value in curve.values),
        max(curve.span for curve in curves.values()),
        {name: dict(zip(curve.steps, curve.values, strict=True)) for name, curve in curves.items() if curve.steps},
        steps,
    )
