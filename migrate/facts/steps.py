"""Divide a run into steps, and skip each for which an earlier one still holds."""

from collections.abc import Callable
from typing import Any

from migrate.facts.heap import Run, Step
from migrate.facts.program import Program
from migrate.facts.values import Fact

STEPS_KEPT = 6  # for each statement


class Stepping:
    def __init__(self, program: Program, run: Run) -> None:
        self.program, self.run = program, run
        self._past_steps = program.past_steps[run.function or run]
        self._own_variables = run.variables  # not the copy that a part of an expression works on

    def begin_step(self) -> Step:
        run = self.run
        run.step = step = Step()
        run.steps[step], self._own_variables = run.reachable, run.variables
        return step

    def step(self, node: Any, action: Callable[[Any, Any], object]) -> Step:
        """Do `action(self, node)` as a step of its own, unless an earlier one still holds."""
        run, past = self.run, self._past_steps.get(node)
        for step in past or ():
            if step.holds_in(run):
                for cell in step.cells:
                    cell.readers[run] = run.executions
                run.variables.update(step.bound)
                run.step, run.steps[step] = step, run.reachable or run.steps.get(step, False)
                return step
        step = self.begin_step()
        action(self, node)
        if step.is_reusable:
            self._past_steps[node] = [step, *past[: STEPS_KEPT - 1]] if past else [step]
        return step

    def set_variable(self, name: str, value: Fact) -> None:
        self.run.variables[name] = value
        if self.run.variables is self._own_variables:
            self.run.step.bound[name] = value
