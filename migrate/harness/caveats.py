"""Why two runs that agree may prove nothing, or less than it seems."""

from migrate.harness.comparison import Compared
from migrate.harness.process import Ending
from migrate.harness.runs import Run
from migrate.harness.verdict import some

_BLIND_SPOTS = {
    "imported-real-project": "{name} imported {value} from outside its scratch copy; put its folder on PYTHONPATH",
}


def probe_failure(*runs: Run) -> str | None:
    """What it left out would look like a difference."""
    failures = ((run.subject.name, error) for run in runs for error in run.facts.get("probe-failed", ()))
    return next((f"the probe could not observe {name}: {error}" for name, error in failures), None)


def blind_spot(*runs: Run) -> str | None:
    if failure := probe_failure(*runs):
        return failure
    for run in runs:
        for fact, message in _BLIND_SPOTS.items():
            if fact in run.facts:
                return message.format(name=run.subject.name, value=run.facts[fact][0])
    return None


def notes(one: Run, other: Run, compared: Compared) -> tuple[str, ...]:
    endings = one.outcome.ending, other.outcome.ending
    tensors, skipped = compared.tensors, compared.pairing.skipped
    text = compared.text
    possible = {
        "the program reads a clock, so both sides ran on a simulated one": one.tick and "clock" in one.facts,
        f"the wording or layout changed, and the values were compared: {some(sorted(text.reworded))}": text.reworded,
        f"numbers that change with the clock were left out: {some(sorted(text.durations))}": text.durations,
        f"numbers near zero differ as rounding would, which --atol 0 counts: {some(sorted(text.residues))}": (
            text.residues
        ),
        f"a few pixels differ by one level, as after rounding: {some(compared.rounded_images)}": compared.rounded_images,
        "rounding makes the sides drift apart, so each step was compared from the same parameters": one.has_tape,
        "the runs were stopped at the step limit": Ending.STEP_LIMIT in endings,
        "--quick cut the loops to a few rounds": one.outcome.cuts,
        "a run timed out, so only what both had done by then was compared": Ending.TIMED_OUT in endings,
        "today's random transforms drew as those of torchvision 0.2 do": "old-torchvision" in one.facts,
        "Adam's default eps weighs less in today's first steps; that alone was not counted": (
            tensors.default_adam and one.subject.role == "before"
        ),
        f"at {tensors.kinks} steps rounding tipped a ReLU or a maximum over its kink, which moved the gradient": tensors.kinks,
        f"not compared, since the sides call them unequally often: {', '.join(skipped[:5])}": skipped,
        "the loss is NaN on both sides, so their agreement proves little": tensors.diverged,
        "hard-coded CUDA calls ran on the CPU": "cuda-stand-in" in other.facts and other.subject.device == "cpu",
    }
    return tuple(note for note, applies in possible.items() if applies)
