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
        self._own_variables = run.variables  # not the copy that a part of an expression works on

    def begin_step(self) -> Step:
        run = self.run
        run.step = step = Step()
        run.steps[step], self._own_variables = run.reachable, run.variables
        return step

    def step(self, node: Any, action: Callable[[Any, Any], object]) -> Step:
        """Do `action(self, node)` as a step of its own, unless an earlier one still holds."""
        run = self.run
        past = self.program.past_steps.get(place := (run.function or run, node))
        for step in () if run.is_widened else past or ():
            if step.holds_in(run):
                for cell in step.cells:
                    cell.readers[run] = run.executions
                run.variables.update(step.bound)
                run.step, run.steps[step] = step, run.reachable or run.steps.get(step, False)
                return step
        step = self.begin_step()
        action(self, node)
        if step.is_reusable and not run.is_widened:
            self.program.past_steps[place] = [step, *past[: STEPS_KEPT - 1]] if past else [step]
        return step

    def forget_steps(self) -> None:
        """A definition was run again and came out differently, which any step may have gone by."""
        self.program.past_steps.clear()

    def set_variable(self, name: str, value: Fact) -> None:
        self.run.variables[name] = value
        if self.run.variables is self._own_variables:
            self.run.step.bound[name] = value
