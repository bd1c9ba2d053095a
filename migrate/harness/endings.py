"""Whether two runs ended alike, and where one crashed."""

import math

from migrate.harness.divergence import Divergence
from migrate.harness.process import Ending
from migrate.harness.runs import Run
from migrate.harness.verdict import Difference, Location, Seen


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
    seen = Seen(_crash_site(other) if crashed else None, text=theirs.error if crashed else theirs.ended)
    step = other.steps + 1
    return Divergence(math.inf, Difference("crash" if crashed else "exit", summary, step, Seen(text=mine.ended), seen))


def has_traceback(run: Run) -> bool:
    return "Traceback (most recent call last)" in run.outcome.stderr


def _crash_site(run: Run) -> Location | None:
    return next((frame for frame in reversed(run.outcome.frames) if frame.file in run.subject.side.sources), None)
