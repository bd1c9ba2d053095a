"""Why two runs that agree may prove nothing, or less than it seems."""

from migrate.harness.comparison import Compared
from migrate.harness.process import Ending
from migrate.harness.runs import Run
from migrate.harness.verdict import Location

_BLIND_SPOTS = {
    "probe-failed": "the probe could not observe {name}: {value}",
    "imported-real-project": "{name} imported {value} from outside its scratch copy; put its folder on PYTHONPATH",
}


def blind_spot(*runs: Run) -> str | None:
    for run in runs:
        for fact, message in _BLIND_SPOTS.items():
            if fact in run.facts:
                return message.format(name=run.subject.name, value=run.facts[fact][0])
    return None


def notes(one: Run, other: Run, compared: Compared) -> tuple[str, ...]:
    endings = one.outcome.ending, other.outcome.ending
    tensors, skipped = compared.tensors, compared.pairing.skipped
    layers = sorted({str(Location(*site)) for site in other.facts.get("other-initial-weights", ()) if site})
    possible = {
        "the program reads a clock, so both sides ran on a simulated one": one.steady_clock,
        "rounding makes the sides drift apart, so each step was compared from the same parameters": one.has_tape,
        "the runs were stopped at the step limit": Ending.STEP_LIMIT in endings,
        "--quick cut the loops to a few rounds": one.outcome.cuts,
        "a run timed out, so only what both had done by then was compared": Ending.TIMED_OUT in endings,
        f"default initial weights differ at {', '.join(layers[:3])}; both sides started from the same ones": layers,
        "Adam's default eps weighs less in today's first steps; that alone was not counted": (
            tensors.default_adam and one.subject.role == "before"
        ),
        f"at {tensors.kinks} steps rounding tipped a ReLU or a maximum over its kink, which moved the gradient": tensors.kinks,
        f"not compared, since the sides call them unequally often: {', '.join(skipped[:5])}": skipped,
        "the loss is NaN on both sides, so their agreement proves little": tensors.diverged,
        "hard-coded CUDA calls ran on the CPU": "cuda-stand-in" in other.facts and other.subject.device == "cpu",
    }
    return tuple(note for note, applies in possible.items() if applies)
