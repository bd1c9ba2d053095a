"""Go through the paired events of two runs and find the first that differs."""

import math
from dataclasses import dataclass, field

from migrate.harness import records, settings
from migrate.harness.divergence import Divergence
from migrate.harness.pairing import Pairing
from migrate.harness.records import Event, Value
from migrate.harness.tolerance import Tolerance
from migrate.harness.values import Mismatch, has_nan, mismatches
from migrate.harness.verdict import Difference, Location, Seen

# Rounding can put a ReLU or a maximum on the other side of its kink, which changes that step's gradient a little.
_KINK_ERROR = 0.05


@dataclass
class Alignment:
    divergence: Divergence | None = None
    compared: int = 0
    graphs: dict[Location, str] = field(default_factory=dict)  # the modules that now build one, by their call
    rounded: bool = False  # some values agreed without being identical
    default_adam: bool = False
    diverged: bool = False
    kinks: int = 0


def align(pairing: Pairing, tolerance: Tolerance, *, in_step: bool, had_volatile: bool) -> Alignment:
    """`in_step`: one run followed the other's tape."""
    result = Alignment()
    kinks: list[Divergence] = []
    was_updated = forward_rounded = False
    gradients = 0
    for one, other in pairing:
        if one is None or other is None:
            if pairing.whole:
                _keep_earliest(result, _missing(one, other, pairing))
            continue
        if result.divergence and one.sequence > result.divergence.sequence:
            if one.step > (result.divergence.difference.step or 0):
                break
            continue
        result.diverged |= one.kind == "loss" and has_nan(one)
        was_updated = was_updated or one.kind == "parameter"
        result.default_adam |= bool(one.header.get("default_adam"))
        gradients += one.kind == "gradient"
        if had_volatile and other.location and settings.builds_a_graph(one, other):
            result.graphs.setdefault(other.location, other.header["label"])
        if unequal := settings.difference(one, other, had_volatile):
            _keep_earliest(result, Divergence(one.sequence, unequal))
        if one.is_identical(other):
            result.compared += len(one.header["values"])
        elif wrong := list(mismatches(one, other, tolerance)):
            is_slight = one.kind == "gradient" and all(mismatch.relative < _KINK_ERROR for mismatch in wrong)
            may_be_kink = is_slight and forward_rounded
            may_be_drift = not in_step and was_updated and (result.rounded or result.default_adam)
            divergence = Divergence(one.sequence, _difference(one, other, wrong[0]), may_be_drift or may_be_kink)
            if may_be_kink and _has_tipped_over(one, other):
                kinks = kinks or [divergence]
                result.kinks += 1
            else:
                _keep_earliest(result, divergence)
        else:
            result.compared += len(one.header["values"])
            result.rounded |= one.payload != other.payload
            forward_rounded |= one.kind in ("output", "loss") and one.payload != other.payload
    if kinks and result.kinks == gradients:  # then nothing shows that the gradient is right without one
        _keep_earliest(result, kinks[0])
    return result


def _has_tipped_over(one: Event, other: Event) -> bool:
    """Whether the same calls made other choices on the two sides."""
    mine, theirs = one.header["kinks"], other.header["kinks"]
    return any(mine[key][0] == theirs[key][0] and mine[key] != theirs[key] for key in mine.keys() & theirs.keys())


def _keep_earliest(result: Alignment, divergence: Divergence) -> None:
    if result.divergence is None or divergence.sequence < result.divergence.sequence:
        result.divergence = divergence


def _subject(event: Event, value: Value | None) -> tuple[str, str]:
    """The name of what differs, and the words for it."""
    name, label = value.name if value else "", event.header["label"]
    return {
        "output": (label, f"the output{name} of {label}"),
        "loss": ("", "the loss at backward"),
        "autograd.grad": (name, f"the result{name} of autograd.grad"),
        "gradient": (name, f"the gradient of {name}"),
        "learning rate": (label, f"the learning rate of {label}"),
        "parameter": (name, f"the value of {name}"),
        "step size": ("Adam" if event.header.get("default_adam") else "", "the length of the update"),
        "update": (name, f"the update of {name}"),
        "buffer": (f"{label} {name}", f"the buffer {name} of {label}"),
        "state": (name, f"the optimiser's {label} for {name}"),
        "saved": (name, f"the saved value{name}"),
    }[event.kind]


def _difference(one: Event, other: Event, mismatch: Mismatch) -> Difference:
    name, subject = _subject(one, mismatch.first or mismatch.second)
    texts = [f"{number:.8g}" for number in mismatch.worst] if mismatch.worst else ["", ""]
    first, second = (
        Seen(event.location, value.shape, value.dtype, text) if value else Seen(event.location, text="absent")
        for event, value, text in zip((one, other), (mismatch.first, mismatch.second), texts, strict=True)
    )
    defined = records.location(one.header.get("defined"))
    return Difference(
        one.kind, f"{subject} {mismatch.problem}", one.step + 1, first, second, name, mismatch.error, defined
    )


def _missing(one: Event | None, other: Event | None, pairing: Pairing) -> Divergence:
    event = one or other
    assert event is not None
    name = event.header["label"] if event.kind == "output" else ""
    what = {
        "output": f"calls of {name} and of modules like it",
        "loss": "backward passes",
        "saved": "checkpoints",
    }.get(event.kind, "optimiser steps" if event.header["key"].startswith("optimiser") else "gradient computations")
    first, second = (
        Seen(side.location if side else None, text=str(n))
        for side, n in zip((one, other), pairing.counts(event), strict=True)
    )
    difference = Difference("count", f"the number of {what} differs", event.step + 1, first, second, name)
    return Divergence(event.sequence if one else math.inf, difference)
