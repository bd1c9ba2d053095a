"""Match the events of two runs and find the first that differs.

A port changes how many operations run, so events are not matched by position. Each kind of module, each
optimiser, the losses and the checkpoints form a stream, and streams are compared in order.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from migrate.harness import records
from migrate.harness.records import Event, Value
from migrate.harness.tolerance import Tolerance
from migrate.harness.values import Mismatch, has_nan, mismatches
from migrate.harness.verdict import Difference, Seen

Stream = tuple[str, str]

# Rounding can put a ReLU or a maximum on the other side of its kink, which changes that step's gradient a little.
_KINK_ERROR, _KINK_SHARE = 0.05, 0.1


@dataclass(frozen=True)
class Finding:
    """`sequence` orders findings within the first run. `may_be_drift`: rounding could have grown into this."""

    sequence: float
    difference: Difference
    may_be_drift: bool = False


@dataclass
class Alignment:
    finding: Finding | None = None
    compared: int = 0
    steps: int = 0
    rounded: bool = False  # some values agreed without being identical
    default_adam: bool = False
    diverged: bool = False
    kinks: int = 0
    skipped: list[str] = field(default_factory=list)


@dataclass
class _Census:
    counts: Counter[Stream] = field(default_factory=Counter)
    samples: dict[Stream, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, folder: Path) -> "_Census":
        census = cls()
        for event in records.events(folder):
            census.counts[event.stream] += 1
            census.samples.setdefault(event.stream, event.header)
        return census

    @property
    def steps(self) -> int:
        return sum(count for (kind, _), count in self.counts.items() if kind == "learning rate")


def align(first: Path, second: Path, tolerance: Tolerance, *, whole: bool, in_step: bool = False) -> Alignment:
    """With `whole`, both runs got equally far, so a missing event counts. `in_step`: one followed the other's tape."""
    mine, theirs = _Census.of(first), _Census.of(second)
    renamed = _renamed(mine, theirs)
    their_counts = Counter({renamed.get(stream, stream): count for stream, count in theirs.counts.items()})
    samples = {renamed.get(stream, stream): sample for stream, sample in theirs.samples.items()} | mine.samples
    result = Alignment(steps=min(mine.steps, theirs.steps))
    shared: dict[Stream, int] = {}
    for stream, sample in samples.items():
        counts = mine.counts[stream], their_counts[stream]
        if (
            counts[0] == counts[1]
            or _must_match(sample, min(counts) > 0, result.steps > 0)
            or (not whole and min(counts))
        ):
            shared[stream] = min(counts)
        elif whole and stream[0] == "output":
            result.skipped.append(sample["label"])

    kinks: list[Finding] = []
    was_updated = forward_rounded = False
    for one, other in _matched(first, second, renamed, shared):
        if one is None or other is None:
            if whole:
                stream = one.stream if one else renamed.get(other.stream, other.stream) if other else ("", "")
                _keep_earliest(result, _missing(one, other, mine.counts[stream], their_counts[stream]))
            continue
        if result.finding and one.sequence > result.finding.sequence:
            if one.step > (result.finding.difference.step or 0):
                break
            continue
        result.diverged |= one.kind == "loss" and has_nan(one)
        was_updated = was_updated or one.kind == "parameter"
        result.default_adam |= bool(one.header.get("default_adam"))
        if one.payload == other.payload and one.header["values"] == other.header["values"]:
            result.compared += len(one.header["values"])
        elif wrong := list(mismatches(one, other, tolerance)):
            inexact = was_updated and (result.rounded or result.default_adam)
            finding = Finding(one.sequence, _difference(one, other, wrong[0]), inexact)
            slight = one.kind == "gradient" and all(mismatch.relative < _KINK_ERROR for mismatch in wrong)
            if in_step and forward_rounded and slight:
                kinks = kinks or [finding]
                result.kinks += 1
            else:
                _keep_earliest(result, finding)
        else:
            result.compared += len(one.header["values"])
            result.rounded |= one.payload != other.payload
            forward_rounded |= one.kind in ("output", "loss") and one.payload != other.payload
    if kinks and result.kinks > _KINK_SHARE * result.steps:
        _keep_earliest(result, kinks[0])
    return result


def _keep_earliest(result: Alignment, finding: Finding) -> None:
    if result.finding is None or finding.sequence < result.finding.sequence:
        result.finding = finding


def _must_match(sample: dict[str, Any], on_both_sides: bool, both_step: bool) -> bool:
    """A port may swap one of torch's stateless modules for a function, or merge two `backward` calls before a step."""
    if sample["kind"] == "output":
        return bool(sample["is_layer"] or (on_both_sides and sample["defined"]))
    return not both_step or (sample["kind"] not in ("loss", "autograd.grad") and sample["key"] != "by hand")


def _renamed(mine: _Census, theirs: _Census) -> dict[Stream, Stream]:
    """Pair streams that are on one side only: a class under a new name, or an optimiser with other parameters."""
    unmatched = [stream for stream in mine.counts if stream not in theirs.counts]
    pairs = {}
    for stream in (stream for stream in theirs.counts if stream not in mine.counts):
        for candidate in unmatched:
            if candidate[0] == stream[0] and _are_alike(mine.samples[candidate], theirs.samples[stream]):
                unmatched.remove(candidate)
                pairs[stream] = candidate
                break
    return pairs


def _are_alike(one: dict[str, Any], other: dict[str, Any]) -> bool:
    if one["kind"] != "output":
        return "by hand" not in (one["key"], other["key"])
    same_size = one["size"] == other["size"] > 0 and one["is_layer"] == other["is_layer"]
    return bool(one["class_name"] == other["class_name"] or same_size)


def _matched(
    first: Path, second: Path, renamed: dict[Stream, Stream], shared: dict[Stream, int]
) -> Iterator[tuple[Event | None, Event | None]]:
    """Pairs, and the first surplus event of a stream. The side that is behind reads next, so few events wait."""
    readers = [records.events(first), records.events(second)]
    waiting: list[defaultdict[Stream, deque[Event]]] = [defaultdict(deque), defaultdict(deque)]
    seen: list[Counter[Stream]] = [Counter(), Counter()]
    backlog, live = [0, 0], {0, 1}
    while live:
        side = min(live, key=backlog.__getitem__)
        event = next(readers[side], None)
        if event is None:
            live.remove(side)
            continue
        stream = renamed.get(event.stream, event.stream) if side else event.stream
        if stream not in shared:
            continue
        seen[side][stream] += 1
        if seen[side][stream] > shared[stream]:
            if seen[side][stream] == shared[stream] + 1:
                yield (None, event) if side else (event, None)
        elif waiting[1 - side][stream]:
            backlog[1 - side] -= 1
            partner = waiting[1 - side][stream].popleft()
            yield (partner, event) if side else (event, partner)
        else:
            backlog[side] += 1
            waiting[side][stream].append(event)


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


def _missing(one: Event | None, other: Event | None, *counts: int) -> Finding:
    event = one or other
    assert event is not None
    name = event.header["label"] if event.kind == "output" else ""
    what = {
        "output": f"calls of {name} and of modules like it",
        "loss": "backward passes",
        "saved": "checkpoints",
    }.get(event.kind, "optimiser steps" if event.header["key"].startswith("optimiser") else "gradient computations")
    first, second = (
        Seen(side.location if side else None, text=str(n)) for side, n in zip((one, other), counts, strict=True)
    )
    difference = Difference("count", f"the number of {what} differs", event.step + 1, first, second, name)
    return Finding(event.sequence if one else math.inf, difference)
