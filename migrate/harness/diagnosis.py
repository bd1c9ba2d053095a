"""Guess which named difference explains a difference, from what the old code relied on."""

import ast
import re

from migrate import trace
from migrate.errors import UserError
from migrate.harness.edits import Edits
from migrate.harness.runs import Run
from migrate.harness.verdict import Cause, Difference, Location

_MOST = 3
_SHARED = frozenset({"random-streams"})  # verify makes these the same on both sides
_AFFECT_TRAINING = ("grad", "adam", "schedul", "step", "backward", "volatile", "decay")
_TRAINING_KINDS = frozenset({"gradient", "learning rate", "parameter", "step size", "update", "autograd.grad"})


def likely_causes(difference: Difference, traced: Run, edits: Edits) -> tuple[Cause, ...]:
    """Sites that the port left alone come first, and among them those nearest above the difference."""
    try:
        files = trace.read(traced.folder / "trace.json").files
    except UserError:
        return ()
    forward = _function_lines(edits, difference.defined)
    ranked: list[tuple[tuple[int, ...], Cause]] = []
    for path, file in files.items():
        for position, site in file.sites.items():
            location = Location(path, position.lineno)
            (moved, edited), (last, _) = (
                edits.in_after(Location(path, n)) for n in (position.lineno, position.end_lineno)
            )
            there = difference.second.location
            same_file = there is not None and there.file == path
            at_site = there is not None and same_file and moved.line <= there.line <= last.line
            in_forward = (
                difference.defined is not None and difference.defined.file == path and position.lineno in forward
            )
            if "initial-weights" in site.differences and _starts_from_weights(difference):
                ranked.append(((-1, edited, position.lineno), Cause("initial-weights", location)))
            if edited and not (at_site or in_forward):
                continue
            distance = there.line - moved.line if there and same_file else 10**6
            for name in site.differences - _SHARED - {"initial-weights"}:
                fits = (difference.kind in _TRAINING_KINDS) == any(part in name for part in _AFFECT_TRAINING)
                nearness = 0 if in_forward or (at_site and difference.kind != "output") else 1
                rank = (edited, not (fits or difference.kind == "crash"), nearness, distance < 0, abs(distance))
                ranked.append((rank, Cause(name, location)))
    causes: dict[str, Cause] = {}
    for _, cause in sorted(ranked, key=lambda entry: (entry[0], entry[1].name)):
        causes.setdefault(cause.name, cause)
    if difference.kind == "step size" and difference.name == "Adam":
        causes = {"adam-eps": Cause("adam-eps", difference.first.location or Location("", 0))} | causes
    return tuple(causes.values())[:_MOST]


def _starts_from_weights(difference: Difference) -> bool:
    """The first thing that such weights reach is their layer's output."""
    is_early = (difference.step or 1) == 1 and difference.first.shape == difference.second.shape
    return is_early and difference.kind == "output" and bool(re.search(r"(Norm|Conv\w*)\dd", difference.name))


def _function_lines(edits: Edits, start: Location | None) -> range:
    tree = start and edits.before.tree(start.file)
    for node in ast.walk(tree) if tree else ():
        if start and isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            if first == start.line:
                return range(first, (node.end_lineno or first) + 1)
    return range(0)
