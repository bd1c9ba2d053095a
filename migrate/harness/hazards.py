"""Collect the hazards that the probe reported."""

from collections.abc import Sequence

from migrate.harness.edits import Edits
from migrate.harness.process import Ending
from migrate.harness.runs import Run
from migrate.harness.verdict import Comparison, Hazard, Location

_ADVICE = {
    "builds-graph": "A volatile Variable kept it away. The numbers are the same, but it takes memory, and can run out."
    " Put the call under `torch.no_grad()`.",
    "duplicate-index": "The CPU kept the last value, and CUDA keeps an arbitrary one."
    " `torch-migrate apply --select duplicate-index`, or `apply --run`, makes the last one always win.",
    "tf32": "Cards since Ampere then round its inputs to 10 bits, where the old release kept float32's 23."
    " Set `torch.backends.cudnn.allow_tf32 = False` as the program starts, as the rule `tf32` does.",
    "empty-layer": "Old torch refused or dropped an empty dimension; today the error comes later, if at all."
    " Check how this size is computed.",
    "empty-index": "Old torch gave an empty tensor no shape; today it keeps its other dimensions."
    " Test `numel()` before indexing.",
    "uninitialised-memory": "It holds whatever was there before, which changes with the run and the device."
    " Use `torch.zeros`, or fill it first.",
}


def collect(runs: Sequence[Run], edits: Edits) -> tuple[Hazard, ...]:
    """Those of the before side count only if the after side did not get far enough to show its own."""
    after = [run for run in runs if run.subject.role == "after"]
    after_ran = bool(after) and all(run.outcome.ending is not Ending.FAILED for run in after)
    found: dict[tuple[str, Location], Hazard] = {}
    for run in after if after_ran else [*after, *runs]:
        for name, site, message in run.facts.get("hazard", ()):
            location, role = Location(*site), run.subject.role
            key = name, location if role == "after" else edits.in_after(location)[0]
            found.setdefault(key, Hazard(name, location, role, message, _ADVICE[name]))
    return tuple(sorted(found.values(), key=lambda hazard: (hazard.location, hazard.name)))


def of_graphs(comparisons: Sequence[Comparison]) -> list[Hazard]:
    """The first of each comparison. The calls that follow it are mostly under the same block."""
    places = (place for comparison in comparisons for place in comparison.graphs[:1])
    name = "builds-graph"
    return [
        Hazard(name, at.location, "after", f"{at.name} now builds a graph for gradients", _ADVICE[name])
        for at in places
    ]
