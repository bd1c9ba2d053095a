"""A verdict for people."""

import textwrap

from migrate.harness.verdict import Comparison, Coverage, Difference, Result, Seen, Verdict
from migrate.report.outside import outside_lines
from migrate.report.scope import limits, scope_lines
from migrate.report.self_check import reservation, self_check_lines

_MISSED_SHOWN = 5
_DEVICES = {"cpu": "CPU", "cuda": "CUDA", "simulated": "Simulated GPU"}


def verdict_text(verdict: Verdict) -> str:
    lines = [
        f"Before: {verdict.before}, on {verdict.before_runtime}",
        f"After:  {verdict.after}, on {verdict.after_runtime}",
    ]
    for comparison in verdict.comparisons:
        lines += ["", *_comparison(comparison)]
    for hazard in verdict.hazards:
        side = " (before)" if hazard.side == "before" else ""
        lines += ["", f"{hazard.location}{side}: hazard {hazard.name}: {hazard.message}", f"  {hazard.advice}"]
    lines += [
        "",
        *self_check_lines(verdict.self_check),
        *outside_lines(verdict.outside, verdict.is_confined),
        _coverage(verdict.coverage),
        *scope_lines(verdict.scope),
        *(f"{_DEVICES[name]}: {status}" for name, status in verdict.devices.items()),
    ]
    hazards = f", with {_count(len(verdict.hazards), 'hazard')}" if verdict.hazards else ""
    text = "\n".join([*lines, f"{verdict.result.headline}{hazards}{reservation(verdict.self_check)}{limits(verdict)}."])
    return text.encode(errors="backslashreplace").decode()  # stdout refuses a file name that is not UTF-8


def _comparison(comparison: Comparison) -> list[str]:
    lines = [f"{comparison.command}: {comparison.first} against {comparison.second}"]
    if comparison.result is Result.EQUIVALENT:
        steps = f" over {_count(comparison.steps, 'step')}" if comparison.steps else ""
        files = f", {_count(comparison.files, 'file')}" if comparison.files else ""
        numbers = _count(comparison.printed, "printed number")
        lines.append(f"  {_count(comparison.values, 'tensor')}{files} and {numbers} agree{steps}")
    elif comparison.result is not Result.DIFFERENT:
        lines.append(f"  {comparison.reason}")
    if comparison.difference:
        noisy = comparison.result is Result.NOISY
        lines += _difference(
            comparison.difference, ("one run", "another") if noisy else (comparison.first, comparison.second)
        )
    if comparison.stderr:
        lines += ["  Its last output:", textwrap.indent(comparison.stderr, "    ")]
    return lines + [f"  Note: {note}" for note in comparison.notes]


def _difference(difference: Difference, names: tuple[str, str]) -> list[str]:
    lines = [f"  First difference{f', at step {difference.step}' if difference.step else ''}: {difference.summary}"]
    width = max(map(len, names)) + 1
    lines += [
        f"    {name + ':':{width}} {_seen(seen)}"
        for name, seen in zip(names, (difference.first, difference.second), strict=True)
    ]
    if difference.defined:
        lines.append(f"    its forward is at {difference.defined}")
    if difference.error:
        lines.append(f"    largest error: {difference.error:.3g}")
    for number, cause in enumerate(difference.causes):
        lines.append(f"    {'or perhaps' if number else 'likely cause'}: {cause.name}, at {cause.location} before")
        lines += [f"      {cause.remedy}"] * bool(cause.remedy)
    return lines


def _seen(seen: Seen) -> str:
    tensor = f"{seen.dtype} {list(seen.shape)}" if seen.shape is not None else ""
    return "  ".join(str(part) for part in (seen.location, tensor, seen.text) if part)


def _coverage(coverage: Coverage) -> str:
    if not coverage.edited:
        return "Edited lines: none"
    missed = ", ".join(map(str, coverage.missed[:_MISSED_SHOWN])) + (", …" if coverage.missed[_MISSED_SHOWN:] else "")
    percent = 100 * coverage.executed // coverage.edited
    share = f"Edited lines executed: {coverage.executed} of {coverage.edited} ({percent}%)"
    return f"{share}; not {missed}" if missed else share


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
