"""Decide whether two subjects give the same results.

Two runs settle most cases. When they differ, the first subject runs again, to tell a real difference from
noise and to trace its cause. If a clock or rounding drift could be to blame, both run again without it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from migrate.harness import records
from migrate.harness.alignment import Finding
from migrate.harness.comparison import VALUES, Compared, compare
from migrate.harness.diagnosis import likely_causes
from migrate.harness.history import history
from migrate.harness.process import Ending
from migrate.harness.runs import Run, Runner, Subject
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import Comparison, Difference, Location, Result, Seen
from migrate.release import Release

_FRAME = re.compile(r'^\s*File "([^"]+)", line (\d+)|^(\S+\.py):(\d+): \w+(?:Error|Exception)$', re.MULTILINE)
_BLIND_SPOTS = {
    "probe-failed": "the probe could not observe {name}: {value}",
    "trains-in-child": "{name} trains in a child process, which is not observed; verify that script directly",
    "imported-real-project": "{name} imported {value} from outside its scratch copy; put its folder on PYTHONPATH",
}


class Judge:
    def __init__(self, runner: Runner, first: Subject, second: Subject, tolerance: Tolerance) -> None:
        self.runner, self.first, self.second, self.tolerance = runner, first, second, tolerance

    def decide(self) -> Comparison:
        reference = self.runner.first_run(self.first)
        failed = reference.outcome.ending is Ending.FAILED
        if failed and ("chose-to-exit" not in reference.facts or _has_traceback(reference)):
            return self._unable(f"{self.first.name} failed, so there is nothing to compare with", reference)
        candidate = self.runner.first_run(self.second, follow=reference)
        compared = self._compare(reference, candidate)
        ending = self._ending_difference(reference, candidate)
        if failed and not ending and not compared.findings:
            return self._unable(f"both sides exit with status {reference.outcome.status}", reference)
        if ending and candidate.outcome.ending is Ending.FAILED:
            return self._after_crash(ending, compared, reference, candidate)
        if ending:
            compared.findings["ending"] = ending
        if compared.findings:
            return self._look_closer(reference, candidate, compared)
        return self._agreed(reference, candidate, compared)

    def _compare(self, one: Run, other: Run) -> Compared:
        failed_alike = _endings(one, other) == {Ending.FAILED} and one.outcome.status == other.outcome.status
        whole = failed_alike or _endings(one, other) <= {Ending.FINISHED, Ending.STEP_LIMIT}
        return compare(self.runner, one, other, self.tolerance, whole=whole)

    def _ending_difference(self, one: Run, other: Run) -> Finding | None:
        mine, theirs = one.outcome, other.outcome
        if (mine.ending, mine.status) == (theirs.ending, theirs.status) or theirs.ending is Ending.TIMED_OUT:
            return None
        was_cut_short = mine.ending is Ending.TIMED_OUT and theirs.ending is not Ending.FAILED
        if was_cut_short and (theirs.ending is Ending.STEP_LIMIT or _progress(other) >= _progress(one)):
            return None
        crashed = theirs.ending is Ending.FAILED and "chose-to-exit" not in other.facts
        summary = f"{self.second.name} crashed" if crashed else "the runs end differently"
        seen = Seen(_crash_site(other) if crashed else None, text=_last_error(other) if crashed else _ended(other))
        step = _steps(other) + 1
        return Finding(
            math.inf, Difference("crash" if crashed else "exit", summary, step, Seen(text=_ended(one)), seen)
        )

    def _after_crash(self, crash: Finding, compared: Compared, reference: Run, candidate: Run) -> Comparison:
        """A wrong value on the way there is the better lead, unless it may be only the clock or rounding."""
        earlier = compared.findings.get(VALUES)
        finding = earlier if earlier and (reference.has_tape or not earlier.may_be_drift) else crash
        traced = self._again([finding], reference) if isinstance(self.first.runtime, Release) else None
        return replace(self._different(finding, compared, traced), stderr=candidate.outcome.stderr)

    def _look_closer(self, reference: Run, candidate: Run, compared: Compared) -> Comparison:
        drifts = not reference.has_tape and any(finding.may_be_drift for finding in compared.findings.values())
        reads_clock = "clock" in reference.facts
        if not drifts and not (reads_clock and compared.earliest is not compared.findings.get(VALUES)):
            verdict = self._against_itself(reference, compared)
            if verdict.result is not Result.NOISY or not reads_clock:  # else a seed may come from the clock
                return verdict
        leader = self.runner.run(self.first, steady_clock=reads_clock, record_tape=drifts)
        if leader.outcome.ending is Ending.FAILED and reference.outcome.ending is not Ending.FAILED:
            return self._unable(f"{self.first.name} failed when it ran a second time", leader)
        follower = self.runner.run(self.second, steady_clock=reads_clock, follow=leader)
        closer = self._compare(leader, follower)
        if ending := self._ending_difference(leader, follower):
            closer.findings["ending"] = ending
        return self._against_itself(leader, closer) if closer.findings else self._agreed(leader, follower, closer)

    def _again(self, findings: Iterable[Finding], reference: Run) -> Run:
        """Tracing is slow, so this run goes only as far as the findings do."""
        steps = [None if finding.difference.kind == "exit" else finding.difference.step for finding in findings]
        last = None if None in steps else max(filter(None, steps))
        return self.runner.run(
            self.first, steady_clock=reference.steady_clock, trace=True, follow=reference, max_steps=last
        )

    def _against_itself(self, reference: Run, compared: Compared) -> Comparison:
        """A difference counts only where the first subject agrees with itself."""
        for last in reference.facts.get("tape-full", ()):
            if all((finding.difference.step or math.inf) > last for finding in compared.findings.values()):
                return self._unable(f"the model is too large to compare this many steps; use --max-steps {last}")
        again = self._again(compared.findings.values(), reference)
        whole = reference.outcome.ending is again.outcome.ending is Ending.FINISHED
        noise = compare(self.runner, reference, again, self.tolerance, whole=whole).findings
        steady = [
            finding
            for channel, finding in compared.findings.items()
            if not any(noise[name].sequence <= finding.sequence for name in {channel, VALUES} & noise.keys())
        ]
        if not steady:
            varying = min(noise.values(), key=lambda finding: finding.sequence).difference
            reason = f"{self.first.name} does not repeat its own results, though every seed was set"
            return replace(self._base(Result.NOISY, compared), reason=reason, difference=varying)
        finding = min(steady, key=lambda finding: finding.sequence)
        same_generator = self.first.device == self.second.device and self.first.is_todays_torch
        if "native-draws" in reference.facts and not same_generator:
            reason = "the program draws random numbers inside torch (as RNN dropout does), which these two cannot share"
            return replace(self._base(Result.NOT_COMPARED, compared), reason=reason, difference=finding.difference)
        return self._different(finding, compared, again)

    def _different(self, finding: Finding, compared: Compared, traced: Run | None) -> Comparison:
        difference = finding.difference
        if traced and isinstance(self.first.runtime, Release):
            difference = replace(difference, causes=likely_causes(difference, traced, self.runner.edits))
        if not _steps(self.runner.first_run(self.first)):
            difference = replace(difference, step=None)
        return replace(self._base(Result.DIFFERENT, compared), reason=difference.summary, difference=difference)

    def _agreed(self, one: Run, other: Run, compared: Compared) -> Comparison:
        for run in (one, other):
            for fact, message in _BLIND_SPOTS.items():
                if fact in run.facts:
                    return self._unable(message.format(name=run.subject.name, value=run.facts[fact][0]))
        if other.outcome.ending is Ending.TIMED_OUT and (
            one.outcome.ending is not Ending.TIMED_OUT or 2 * _progress(other) < _progress(one)
        ):
            return self._unable(f"{self.second.name} timed out before it got as far as {self.first.name}", other)
        if not compared.tensors.compared and not compared.printed:
            return self._unable("nothing was observed: no module ran, and no number was printed or saved")
        return replace(self._base(Result.EQUIVALENT, compared), notes=tuple(_notes(one, other, compared)))

    def _unable(self, reason: str, failed: Run | None = None) -> Comparison:
        return replace(self._base(Result.NOT_COMPARED), reason=reason, stderr=failed.outcome.stderr if failed else "")

    def _base(self, result: Result, compared: Compared | None = None) -> Comparison:
        base = Comparison(self.runner.command.text, self.first.name, self.second.name, result)
        if compared is None:
            return base
        return replace(
            base,
            values=compared.tensors.compared,
            printed=compared.printed,
            steps=compared.pairing.steps,
            history=history(compared.pairing, in_step=compared.in_step),
        )


def _endings(*runs: Run) -> set[Ending]:
    return {run.outcome.ending for run in runs}


def _notes(one: Run, other: Run, compared: Compared) -> list[str]:
    tensors, skipped = compared.tensors, compared.pairing.skipped
    layers = sorted({str(Location(*site)) for site in other.facts.get("other-initial-weights", ()) if site})
    notes = {
        "the program reads a clock, so both sides ran on a simulated one": one.steady_clock,
        "rounding makes the sides drift apart, so each step was compared from the same parameters": one.has_tape,
        "the runs were stopped at the step limit": Ending.STEP_LIMIT in _endings(one, other),
        "a run timed out, so only what both had done by then was compared": Ending.TIMED_OUT in _endings(one, other),
        f"default initial weights differ at {', '.join(layers[:3])}; both sides started from the same ones": layers,
        "Adam's default eps weighs less in today's first steps; that alone was not counted": (
            tensors.default_adam and one.subject.role == "before"
        ),
        f"at {tensors.kinks} steps the gradient was off by under 5%, as at a ReLU's kink": tensors.kinks,
        f"not compared, since the sides call them unequally often: {', '.join(skipped[:5])}": skipped,
        "the loss is NaN on both sides, so their agreement proves little": tensors.diverged,
        "hard-coded CUDA calls ran on the CPU": "cuda-stand-in" in other.facts,
    }
    return [note for note, applies in notes.items() if applies]


def _progress(run: Run) -> int:
    return sum(1 for _ in records.events(run.folder)) or sum(1 for _ in records.texts(run.folder))


def _steps(run: Run) -> int:
    kinds = Counter(event.kind for event in records.events(run.folder))
    return kinds["learning rate"] or kinds["loss"]


def _has_traceback(run: Run) -> bool:
    return "Traceback (most recent call last)" in run.outcome.stderr


def _ended(run: Run) -> str:
    words = {Ending.STEP_LIMIT: "still running at the step limit", Ending.TIMED_OUT: "still running at the timeout"}
    status = run.outcome.status or 0
    return words.get(run.outcome.ending, f"killed by signal {-status}" if status < 0 else f"exit status {status}")


def _last_error(run: Run) -> str:
    errors = re.findall(r"^[\w.]*(?:Error|Exception)\b.*", run.outcome.stderr, re.MULTILINE)
    return str(errors[-1]) if errors else _ended(run)


def _crash_site(run: Run) -> Location | None:
    root = f"{run.subject.side.root}/"
    frames = [
        (path or short, line or short_line) for path, line, short, short_line in _FRAME.findall(run.outcome.stderr)
    ]
    inside = [Location(path.removeprefix(root), int(line)) for path, line in frames]
    return next((location for location in reversed(inside) if location.file in run.subject.side.sources), None)
