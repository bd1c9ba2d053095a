"""What the runs of a verdict did not cover."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence

from migrate.harness.edits import Edits
from migrate.harness.runs import Run
from migrate.harness.verdict import Comparison, Location, Place, Result, Scope
from migrate.release import Release

FindUndecided = Callable[[Edits], Iterable[Place]]  # slow, since it infers the whole project
_NO_RESULTS = frozenset({"torch", "pytest", "tqdm", "six", "setuptools"})


def executed_lines(runs: Sequence[Run]) -> set[Location]:
    return {Location(*site) for run in runs for site in run.facts.get("executed", ())}


def of(edits: Edits, runs: Sequence[Run], comparisons: Sequence[Comparison], find: FindUndecided | None) -> Scope:
    executed = executed_lines(runs)
    every = [(path, each) for path, found in edits.statements.items() for each in found]
    missed = [(path, each) for path, each in every if Location(path, each.line) not in executed]
    entered = {(path, name) for path, each in every if Location(path, each.line) in executed for name in each.functions}
    functions = {
        Place(name, Location(path, line)): None
        for path, each in missed
        for name, line in [function for function in each.functions if (path, function) not in entered][:1]
    }
    undecided = None
    if find and all(comparison.result is Result.EQUIVALENT for comparison in comparisons):
        lines = {Location(path, line) for path, each in missed for line in each.lines}
        undecided = tuple(dict.fromkeys(place for place in (find(edits) if lines else ()) if place.location in lines))
    return Scope(
        len(every),
        len(every) - len(missed),
        tuple(functions),
        undecided,
        tuple(dict.fromkeys(file for comparison in comparisons for file in comparison.unread)),
        _same_libraries(runs),
        tuple(sorted(set(_ties(edits, runs)), key=lambda place: (place.location, place.name))),
        edits.are_none,
    )


def _same_libraries(runs: Sequence[Run]) -> tuple[str, ...]:
    before, after = (
        {tuple(each) for run in runs if run.subject.role == role for each in run.facts.get("library", ())}
        for role in ("before", "after")
    )
    is_one_python = all(run.subject.is_todays_torch for run in runs)
    same = (each for each in before & after if each[0] not in _NO_RESULTS and (each[1] or is_one_python))
    return tuple(sorted((" ".join(each).strip() for each in same), key=str.lower))


def _ties(edits: Edits, runs: Sequence[Run]) -> Iterator[Place]:
    """A real old torch breaks its own ties, and the comparison shows what came of that."""
    if any(isinstance(run.subject.runtime, Release) for run in runs):
        for name, site in {(name, Location(*site)) for run in runs for name, site in run.facts.get("tie", ())}:
            if name.startswith("arg") or not _takes_only_values(edits.after.tree(site.file), name, site.line):
                yield Place(name, site)


def _takes_only_values(tree: ast.Module | None, name: str, line: int) -> bool:
    """As `x.sort()[0]` and `top, _ = x.topk(5)` do."""
    calls: set[ast.expr] = set()
    for_values: set[ast.expr] = set()
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Call(func=ast.Attribute(attr=attr)) if attr == name:
                calls |= {node} if node.lineno <= line <= (node.end_lineno or 0) else set()
            case (
                ast.Subscript(value=call, slice=ast.Constant(value=0))
                | ast.Attribute(value=call, attr="values")
                | ast.Assign(targets=[ast.Tuple(elts=[_, ast.Name(id="_")])], value=call)
            ):
                for_values.add(call)
    return bool(calls) and calls <= for_values
