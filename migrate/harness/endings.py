"""Whether two runs ended alike, and where one crashed."""

import math
import re

from migrate.harness.divergence import Divergence
from migrate.harness.process import Ending
from migrate.harness.runs import Run
from migrate.harness.verdict import Difference, Location, Seen

_FRAME = re.compile(r'^\s*File "([^"]+)", line (\d+)|^(\S+\.py):(\d+): \w+(?:Error|Exception)$', re.MULTILINE)


def got_equally_far(one: Run, other: Run) -> bool:
    endings = {one.outcome.ending, other.outcome.ending}
    failed_alike = endings == {Ending.FAILED} and one.outcome.status == other.outcome.status
    return failed_alike or endings <= {Ending.FINISHED, Ending.STEP_LIMIT}


def other_ending(one: Run, other: Run) -> Divergence | None:
    mine, theirs = one.outcome, other.outcome
    if (mine.ending, mine.status) == (theirs.ending, theirs.status) or theirs.ending is Ending.TIMED_OUT:
        return None
    was_cut_short = mine.ending is Ending.TIMED_OUT and theirs.ending is not Ending.FAILED
    if was_cut_short and (theirs.ending is Ending.STEP_LIMIT or other.progress >= one.progress):
        return None
    crashed = theirs.ending is Ending.FAILED and "chose-to-exit" not in other.facts
    summary = f"{other.subject.name} crashed" if crashed else "the runs end differently"
    seen = Seen(_crash_site(other) if crashed else None, text=_last_error(other) if crashed else _ended(other))
    step = other.steps + 1
    return Divergence(math.inf, Difference("crash" if crashed else "exit", summary, step, Seen(text=_ended(one)), seen))


def has_traceback(run: Run) -> bool:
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
