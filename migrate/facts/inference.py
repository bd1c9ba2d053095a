"""Infer facts for a whole project, by running it on facts in place of values."""

import ast
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from migrate.facts import calls, guesses
from migrate.facts.heap import Function, Run
from migrate.facts.imports import Modules
from migrate.facts.observed import Observed
from migrate.facts.order import in_canonical_order
from migrate.facts.program import Program
from migrate.facts.query import Facts
from migrate.facts.statements import interpret
from migrate.facts.values import UNKNOWN, Value, join
from migrate.release import Release
from migrate.sources.source import Source

MOST_REPEATS = 24  # of one run; the last is widened


def infer(
    sources: Sequence[Source], root: Path, release: Release, observed: Observed | None = None, may_guess: bool = True
) -> Facts:
    program = Program(release, Modules(sources, root), interpret, observed or Observed({}), may_guess)
    repeats: Counter[Run] = Counter()
    called_by_name: set[Function] = set()

    def settle() -> None:
        while program.stale:
            run, _ = program.stale.popitem(last=False)
            repeats[run] += 1
            if repeats[run] == MOST_REPEATS:
                run.is_widened, run.arguments = True, tuple(join(known, UNKNOWN) for known in run.arguments)
            if repeats[run] <= MOST_REPEATS:
                program.execute(run)

    for source in in_canonical_order(sources):
        program.module_run(source.path)
    selected, entries = set(sources), list(program.module_runs.values())
    mentioned = {name for source in sources for name in (*source.names(ast.Name), *source.names(ast.Attribute))}
    while True:
        settle()
        live = _reachable(entries)
        done = {run.function.node for run in live if run.function}
        waiting = [f for f in program.functions if f.node not in done and f.parent.source in selected]
        if not waiting and (unseen := _calls_by_name(program, live, called_by_name)):
            entries += unseen
        elif not waiting:
            program.past_steps.clear()
            return Facts(live, program, program.observed, program.modules)
        known_before = {function: len(function.runs) for function in waiting}
        for function in sorted(waiting, key=lambda function: guesses.likely_turn(function, mentioned)):
            if function.node not in done and len(function.runs) == known_before[function]:
                done.add(function.node)
                entries.append(calls.run_for(program, function, calls.unseen_arguments(program, function)))


def _calls_by_name(program: Program, live: list[Run], done: set[Function]) -> list[Run]:
    """A caller that picks a function by its name can pass other constants than the callers that are seen."""
    functions = program.reachable_by_name() - done
    done |= functions
    return [
        calls.run_for(program, run.function, tuple(known.map(_any_number) for known in run.arguments))
        for run in live
        if run.function and run.function in functions
    ]


def _any_number(value: Value) -> Value:
    return value.but(const=None) if value.is_number else value


def _reachable(entries: list[Run]) -> list[Run]:
    """Without the runs whose arguments were only a step on the way to the final facts."""
    found = dict.fromkeys(entries)
    queue = list(found)
    for run in queue:
        for callee, _ in run.callees():
            if callee not in found:
                found[callee] = None
                queue.append(callee)
    return queue
