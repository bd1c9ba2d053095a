"""Decide which event of one run corresponds to which of another.

A port changes how many operations run, so events are not matched by position. Each kind of module, each
optimiser, the losses and the checkpoints form a stream, and streams are matched in order. Where one side calls a
module more often only to get a result again, those repeats are left out.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from migrate.harness import records
from migrate.harness.records import Event

Stream = tuple[str, str]


_MOST_REMEMBERED = 4096


class _Repeats:
    """Tells the outputs that a module has given before in the same step."""

    def __init__(self) -> None:
        self._step, self._seen = 0, set[int]()

    def is_repeat(self, event: Event) -> bool:
        if event.kind != "output":
            return False
        if event.step != self._step or len(self._seen) > _MOST_REMEMBERED:
            self._step, self._seen = event.step, set()
        known = len(self._seen)
        self._seen.add(hash((event.stream, event.header["label"], event.payload)))
        return len(self._seen) == known


@dataclass
class _Census:
    counts: Counter[Stream] = field(default_factory=Counter)
    repeats: Counter[Stream] = field(default_factory=Counter)
    samples: dict[Stream, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, folder: Path) -> "_Census":
        census, repeats = cls(), _Repeats()
        for event in records.events(folder):
            census.repeats[event.stream] += repeats.is_repeat(event)
            census.counts[event.stream] += 1
            census.samples.setdefault(event.stream, event.header)
        return census

    @property
    def steps(self) -> int:
        return sum(count for (kind, _), count in self.counts.items() if kind == "learning rate")


class Pairing:
    """With `whole`, both runs got equally far, so an event on one side only is a difference."""

    def __init__(self, first: Path, second: Path, *, whole: bool) -> None:
        self.folders, self.whole = (first, second), whole
        mine, theirs = _Census.of(first), _Census.of(second)
        self.steps = min(mine.steps, theirs.steps)
        self.skipped: list[str] = []  # modules that the sides call unequally often, and may
        self._renamed = renamed = _renamed(mine, theirs)
        self._counts = mine.counts, Counter({renamed.get(s, s): count for s, count in theirs.counts.items()})
        repeats = mine.repeats, Counter({renamed.get(s, s): count for s, count in theirs.repeats.items()})
        self._shared: dict[Stream, int] = {}
        self._without_repeats: set[Stream] = set()
        # The process that reaches the step limit first stops the others wherever they are.
        self._is_limited = any((folder / "step-limit").exists() for folder in self.folders)
        samples = {renamed.get(stream, stream): sample for stream, sample in theirs.samples.items()} | mine.samples
        for stream, sample in samples.items():
            fewer, more = sorted(counts[stream] for counts in self._counts)
            distinct = {counts[stream] - again[stream] for counts, again in zip(self._counts, repeats, strict=True)}
            if whole and fewer != more and len(distinct) == 1:
                self._shared[stream] = distinct.pop()
                self._without_repeats.add(stream)
            elif fewer == more or _must_match(sample, fewer > 0, self.steps > 0) or (fewer and not whole):
                self._shared[stream] = fewer
            elif whole and stream[0] == "output":
                self.skipped.append(sample["label"])

    def counts(self, event: Event) -> tuple[int, int]:
        """How many events of its stream each run has."""
        stream = self._stream(event)
        return self._counts[0][stream], self._counts[1][stream]

    def __iter__(self) -> Iterator[tuple[Event | None, Event | None]]:
        """Pairs, and the first surplus event of a stream. The side that is behind reads next, so few events wait."""
        readers = [records.events(folder) for folder in self.folders]
        waiting: list[defaultdict[Stream, deque[Event]]] = [defaultdict(deque), defaultdict(deque)]
        seen: list[Counter[Stream]] = [Counter(), Counter()]
        backlog, live, repeats = [0, 0], {0, 1}, [_Repeats(), _Repeats()]
        while live:
            side = min(live, key=backlog.__getitem__)
            event = next(readers[side], None)
            if event is None:
                live.remove(side)
                continue
            stream = self._stream(event)
            is_repeat = bool(self._without_repeats) and repeats[side].is_repeat(event)
            if stream not in self._shared or (is_repeat and stream in self._without_repeats):
                continue
            seen[side][stream] += 1
            if seen[side][stream] > self._shared[stream]:
                if seen[side][stream] == self._shared[stream] + 1 and not (
                    self._is_limited and event.header["process"]
                ):
                    yield (None, event) if side else (event, None)
            elif waiting[1 - side][stream]:
                backlog[1 - side] -= 1
                partner = waiting[1 - side][stream].popleft()
                yield (partner, event) if side else (event, partner)
            else:
                backlog[side] += 1
                waiting[side][stream].append(event)

    def _stream(self, event: Event) -> Stream:
        """As the first run names it. Only names that the first run lacks are renamed."""
        return self._renamed.get(event.stream, event.stream)


def _must_match(sample: dict[str, Any], on_both_sides: bool, both_step: bool) -> bool:
    """A port may swap one of torch's stateless modules for a function, or merge two `backward` calls before a step."""
    if sample["kind"] in ("buffer", "state", "setting"):  # that they are missing shows in what they belong to
        return False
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
    if one["kind"] in ("buffer", "state", "setting"):
        return bool(one["label"] == other["label"])
    if one["kind"] != "output":
        return "by hand" not in (one["key"], other["key"])
    same_size = one["size"] == other["size"] > 0 and one["is_layer"] == other["is_layer"]
    return bool(one["class_name"] == other["class_name"] or same_size)
