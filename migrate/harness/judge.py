"""Decide whether two subjects give the same results.

Two runs settle most cases. When they differ, the first subject runs again, to tell a real difference from
noise and to trace its cause. If rounding drift could be to blame, both run again without it. A number that may be a
duration is left out only once a run on a faster clock has shown that it is.
"""

import math
import signal
from collections.abc import Iterable
from dataclasses import replace

from migrate.harness import caveats
from migrate.harness.comparison import VALUES, Compared, clocked, compare
from migrate.harness.diagnosis import likely_causes
from migrate.harness.divergence import Divergence
from migrate.harness.endings import got_equally_far, has_traceback, other_ending
from migrate.harness.history import history
from migrate.harness.printed import Slot
from migrate.harness.process import Ending
from migrate.harness.rewording import messages
from migrate.harness.runs import LONG_TICK, Run, Runner, Subject
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import Comparison, Place, Result
from migrate.release import SPELLINGS, Release


class Judge:
    def __init__(self, runner: Runner, first: Subject, second: Subject, tolerance: Tolerance) -> None:
        self.runner, self.first, self.second, self.tolerance = runner, first, second, tolerance
        self._clocked: dict[str, frozenset[Slot]] | None = None

    def decide(self) -> Comparison:
        reference = self.runner.first_run(self.first)
        failed = reference.outcome.ending is Ending.FAILED
        if failed and ("chose-to-exit" not in reference.facts or has_traceback(reference)):
            reason = f"{self.first.name} failed, so there is nothing to compare with ({reference.outcome.ended})"
            return self._unable(reason, reference)
        candidate = self.runner.first_run(self.second, follow=reference)
        if candidate.outcome.status == -signal.SIGKILL:
            return self._unable(f"{self.second.name} was killed from outside, as when memory runs out", candidate)
        compared = self._compare(reference, candidate)
        ending = other_ending(reference, candidate)
        if failed and not ending and not compared.divergences:
            return self._unable(f"both sides exit with status {reference.outcome.status}", reference)
        if ending and candidate.outcome.ending is Ending.FAILED:
            return self._after_crash(ending, compared, reference, candidate)
        if ending:
            compared.divergences["ending"] = ending
        if failure := caveats.probe_failure(reference, candidate):
            return self._unable(failure)
        if compared.divergences:
            return self._look_closer(reference, candidate, compared)
        return self._agreed(reference, candidate, compared)

    def _compare(self, one: Run, other: Run) -> Compared:
        whole = got_equally_far(one, other)
        compared = compare(self.runner, one, other, self.tolerance, self._clocked or {}, whole=whole)
        is_suspect = any(divergence.may_be_clock for divergence in compared.divergences.values())
        if self._clocked is not None or not is_suspect or VALUES in compared.divergences or other.outcome.failed:
            return compared
        self._clocked = clocked(self.runner, one, self.runner.run(self.first, tick=LONG_TICK, follow=one))
        return self._compare(one, other)

    def _after_crash(self, crash: Divergence, compared: Compared, reference: Run, candidate: Run) -> Comparison:
        """A wrong value on the way there is the better lead, unless it may be only the clock or rounding."""
        earlier = compared.divergences.get(VALUES)
        divergence = earlier if earlier and (reference.has_tape or not earlier.may_be_drift) else crash
        traced = self._again([divergence], reference) if isinstance(self.first.runtime, Release) else None
        return replace(self._different(divergence, compared, traced), stderr=candidate.outcome.last_output)

    def _look_closer(self, reference: Run, candidate: Run, compared: Compared) -> Comparison:
        drifts = any(divergence.may_be_drift for divergence in compared.divergences.values())
        if not drifts:
            return self._against_itself(reference, compared)
        leader = self.runner.run(self.first, record_tape=True)
        if leader.outcome.ending is Ending.FAILED and reference.outcome.ending is not Ending.FAILED:
            return self._unable(f"{self.first.name} failed when it ran a second time", leader)
        follower = self.runner.run(self.second, follow=leader)
        closer = self._compare(leader, follower)
        if ending := other_ending(leader, follower):
            closer.divergences["ending"] = ending
        return self._against_itself(leader, closer) if closer.divergences else self._agreed(leader, follower, closer)

    def _again(self, divergences: Iterable[Divergence], reference: Run) -> Run:
        """Tracing is slow, so this run goes only as far as the divergences do."""
        steps = [
            None if divergence.difference.kind == "exit" else divergence.difference.step for divergence in divergences
        ]
        last = None if None in steps else max(filter(None, steps))
        return self.runner.run(self.first, trace=True, follow=reference, max_steps=last)

    def _against_itself(self, reference: Run, compared: Compared) -> Comparison:
        """A difference counts only where the first subject agrees with itself."""
        for last in reference.facts.get("tape-full", ()):
            if all((divergence.difference.step or math.inf) > last for divergence in compared.divergences.values()):
                return self._unable(f"the model is too large to compare this many steps; use --max-steps {last}")
        again = self._again(compared.divergences.values(), reference)
        whole = reference.outcome.ending is again.outcome.ending is Ending.FINISHED
        noise = compare(self.runner, reference, again, self.tolerance, self._clocked or {}, whole=whole).divergences
        steady = [
            divergence
            for channel, divergence in compared.divergences.items()
            if not any(noise[name].sequence <= divergence.sequence for name in {channel, VALUES} & noise.keys())
        ]
        if not steady:
            varying = min(noise.values(), key=lambda divergence: divergence.sequence).difference
            reason = f"{self.first.name} does not repeat its own results, though every seed was set"
            return replace(self._base(Result.NOISY, compared), reason=reason, difference=varying)
        divergence = min(steady, key=lambda divergence: divergence.sequence)
        same_generator = self.first.device == self.second.device and self.first.is_todays_torch
        if "native-draws" in reference.facts and not same_generator:
            reason = "the program draws random numbers inside torch (as `poisson` does), which these two cannot share"
            return replace(self._base(Result.NOT_COMPARED, compared), reason=reason, difference=divergence.difference)
        return self._different(divergence, compared, again)

    def _different(self, divergence: Divergence, compared: Compared, traced: Run | None) -> Comparison:
        difference = divergence.difference
        if traced and not isinstance(self.first.runtime, Release):
            traced = self._imitated(traced, difference.step)
        if traced:
            difference = replace(difference, causes=likely_causes(difference, traced, self.runner.edits))
        if not self.runner.first_run(self.first).steps:
            difference = replace(difference, step=None)
        return replace(self._base(Result.DIFFERENT, compared), reason=difference.summary, difference=difference)

    def _imitated(self, real: Run, steps: int | None) -> Run | None:
        """Only the legacy runtime keeps a trace, so it stands in for a real old release to find the cause."""
        versions = [version for version in real.facts.get("torch", ()) if not self.first.is_todays_torch]
        release = next((SPELLINGS.get(version[:5]) or SPELLINGS.get(version[:3]) for version in versions), None)
        return release and self.runner.run(replace(self.first, runtime=release), trace=True, max_steps=steps)

    def _agreed(self, one: Run, other: Run, compared: Compared) -> Comparison:
        if reason := caveats.blind_spot(one, other):
            return self._unable(reason)
        if other.outcome.ending is Ending.TIMED_OUT and (
            one.outcome.ending is not Ending.TIMED_OUT or 2 * other.progress < one.progress
        ):
            return self._unable(f"{self.second.name} timed out before it got as far as {self.first.name}", other)
        if not (compared.tensors.compared or compared.text.numbers or compared.files or self._has_words(compared)):
            unread = "".join(f"; {file.name} could not be compared ({file.reason})" for file in compared.unread[:1])
            return self._unable(f"nothing was observed: no module ran, and no result was printed or saved{unread}")
        return replace(self._base(Result.EQUIVALENT, compared), notes=caveats.notes(one, other, compared))

    def _has_words(self, compared: Compared) -> bool:
        """Besides those of fixed messages, such as "done"."""
        side = self.first.side
        fixed = {word for path in side.sources for each in messages(path, side.tree(path)) for word in each.words}
        return not compared.text.words <= fixed

    def _unable(self, reason: str, failed: Run | None = None) -> Comparison:
        output = failed.outcome.last_output if failed else ""
        return replace(self._base(Result.NOT_COMPARED), reason=reason, stderr=output)

    def _base(self, result: Result, compared: Compared | None = None) -> Comparison:
        base = Comparison(self.runner.command.text, self.first.name, self.second.name, result)
        if compared is None:
            return base
        return replace(
            base,
            values=compared.tensors.compared,
            printed=compared.text.numbers,
            files=compared.files,
            graphs=tuple(Place(label, location) for location, label in compared.tensors.graphs.items()),
            unread=tuple(compared.unread),
            steps=compared.pairing.steps,
            history=history(compared.pairing, in_step=compared.in_step),
        )
