"""Decide whether two subjects give the same results.

Two runs settle most cases. When they differ, the first subject runs again, to tell a real difference from
noise and to trace its cause. If a clock or rounding drift could be to blame, both run again without it.
"""

import math
import re
from dataclasses import replace

from migrate.harness import records
from migrate.harness.alignment import Finding
from migrate.harness.comparison import VALUES, Compared, compare
from migrate.harness.diagnosis import likely_causes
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
    "tape-full": "{name} has too many parameters to compare this many steps one by one; use --max-steps",
}


class Judge:
    def __init__(self, runner: Runner, first: Subject, second: Subject, tolerance: Tolerance) -> None:
        self.runner, self.first, self.second, self.tolerance = runner, first, second, tolerance

    def decide(self) -> Comparison:
        reference = self.runner.first_run(self.first)
        failed = reference.outcome.ending is Ending.FAILED
        if failed and ("chose-to-exit" not in reference.facts or _has_traceback(reference)):
            return self._unable(f"{self.first.name} failed, so there is nothing to compare with", reference)
        candidate = self.runner.first_run(self.second)
        compared = self._compare(reference, candidate)
        ending = self._ending_difference(reference, candidate)
        if failed and not ending and not compared.findings:
            return self._unable(f"both sides exit with status {reference.outcome.status}", reference)
        if ending and candidate.outcome.ending is Ending.FAILED:
            return self._after_crash(ending, compared, candidate)
        if ending:
            compared.findings["ending"] = ending
        if compared.findings:
            return self._look_closer(reference, candidate, compared)
        return self._agreed(reference, candidate, compared)

    def _compare(self, one: Run, other: Run, in_step: bool = False) -> Compared:
        ran_to_the_end = {one.outcome.ending, other.outcome.ending} == {Ending.FINISHED}
        alike = (one.outcome.ending, one.outcome.status) == (other.outcome.ending, other.outcome.status)
        ended_early = one.outcome.ending is not other.outcome.ending and _endings(one, other) == _FINISHED_AND_LIMITED
        whole = ran_to_the_end or ended_early or (alike and one.outcome.ending is not Ending.TIMED_OUT)
        return compare(self.runner, one, other, self.tolerance, whole=whole, in_step=in_step)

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

    def _after_crash(self, crash: Finding, compared: Compared, candidate: Run) -> Comparison:
        """A wrong value on the way there is the better lead, unless it may be only the clock or rounding."""
        earlier = compared.findings.get(VALUES)
        finding = earlier if earlier and not earlier.may_be_drift else crash
        traced = self._again(finding) if isinstance(self.first.runtime, Release) else None
        return replace(self._different(finding, compared, traced), stderr=candidate.outcome.stderr)

    def _look_closer(self, reference: Run, candidate: Run, compared: Compared) -> Comparison:
        notes: list[str] = []
        steady = False
        if "clock" in reference.facts and (compared.earliest is not compared.findings.get(VALUES) or _drifts(compared)):
            steady = True
        elif not _drifts(compared):
            again = self._again(compared.earliest)
            verdict = self._against_itself(reference, again, compared)
            if verdict.result is not Result.NOISY or "clock" not in reference.facts:
                return verdict
            steady = True  # a seed taken from the clock
        in_step = any(finding.may_be_drift for finding in compared.findings.values())
        if steady:
            notes.append("the program reads a clock, so both sides ran again on a simulated one")
        if in_step:
            notes.append("left to themselves the sides drift apart, so each step was compared from the same parameters")
        leader = self.runner.run(self.first, steady_clock=steady, record_tape=in_step)
        follower = self.runner.run(self.second, steady_clock=steady, follow=leader if in_step else None)
        if leader.outcome.ending is Ending.FAILED and reference.outcome.ending is not Ending.FAILED:
            return self._unable(f"{self.first.name} failed when it ran a second time", leader)
        closer = self._compare(leader, follower, in_step)
        if ending := self._ending_difference(leader, follower):
            closer.findings["ending"] = ending
        if not closer.findings:
            return self._agreed(leader, follower, closer, notes)
        if "tape-full" in leader.facts:
            return self._unable(_BLIND_SPOTS["tape-full"].format(name=self.first.name))
        return self._against_itself(leader, self._again(closer.earliest, steady), closer)

    def _again(self, finding: Finding | None, steady: bool = False) -> Run:
        """A tensor that differs needs the run only up to there."""
        step = finding.difference.step if finding and finding.difference.kind not in ("printed", "exit") else None
        return self.runner.run(self.first, steady_clock=steady, trace=True, max_steps=step)

    def _against_itself(self, reference: Run, again: Run, compared: Compared) -> Comparison:
        """A difference counts only where the first subject agrees with itself."""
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
        if not compared.tensors.steps and difference.step == 1 and difference.kind not in ("count", "gradient"):
            difference = replace(difference, step=None) if not _steps(self.runner.first_run(self.first)) else difference
        return replace(self._base(Result.DIFFERENT, compared), reason=difference.summary, difference=difference)

    def _agreed(self, one: Run, other: Run, compared: Compared, notes: list[str] | None = None) -> Comparison:
        for run in (one, other):
            for fact, message in _BLIND_SPOTS.items():
                if fact in run.facts and fact != "tape-full":
                    return self._unable(message.format(name=run.subject.name, value=run.facts[fact][0]))
        if other.outcome.ending is Ending.TIMED_OUT and (
            one.outcome.ending is not Ending.TIMED_OUT or 2 * _progress(other) < _progress(one)
        ):
            return self._unable(f"{self.second.name} timed out before it got as far as {self.first.name}", other)
        if not compared.tensors.compared and not compared.printed:
            return self._unable("nothing was observed: no module ran, and no number was printed or saved")
        return replace(self._base(Result.EQUIVALENT, compared), notes=(*(notes or ()), *_notes(one, other, compared)))

    def _unable(self, reason: str, failed: Run | None = None) -> Comparison:
        return replace(self._base(Result.NOT_COMPARED), reason=reason, stderr=failed.outcome.stderr if failed else "")

    def _base(self, result: Result, compared: Compared | None = None) -> Comparison:
        base = Comparison(self.runner.command.text, self.first.name, self.second.name, result)
        if compared is None:
            return base
        return replace(base, values=compared.tensors.compared, printed=compared.printed, steps=compared.tensors.steps)


_FINISHED_AND_LIMITED = {Ending.FINISHED, Ending.STEP_LIMIT}


def _endings(*runs: Run) -> set[Ending]:
    return {run.outcome.ending for run in runs}


def _drifts(compared: Compared) -> bool:
    return compared.earliest is not None and compared.earliest.may_be_drift


def _notes(one: Run, other: Run, compared: Compared) -> list[str]:
    tensors = compared.tensors
    layers = sorted({str(Location(*site)) for site in other.facts.get("other-initial-weights", ()) if site})
    notes = {
        "the runs were stopped at the step limit": Ending.STEP_LIMIT in _endings(one, other),
        "a run timed out, so only what both had done by then was compared": Ending.TIMED_OUT in _endings(one, other),
        f"default initial weights differ at {', '.join(layers[:3])}; both sides started from the same ones": layers,
        "Adam's default eps weighs less in today's first steps; that alone was not counted": (
            tensors.default_adam and tensors.rounded and one.subject.role == "before"
        ),
        f"at {tensors.kinks} steps the gradient was off by under 5%, as at a ReLU's kink": tensors.kinks,
        f"not compared, since the sides call them unequally often: {', '.join(tensors.skipped[:5])}": tensors.skipped,
        "hard-coded CUDA calls ran on the CPU": "cuda-stand-in" in other.facts,
    }
    return [note for note, applies in notes.items() if applies]


def _progress(run: Run) -> int:
    return sum(1 for _ in records.events(run.folder)) or sum(1 for _ in records.texts(run.folder))


def _steps(run: Run) -> int:
    return sum(event.kind == "learning rate" for event in records.events(run.folder))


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
