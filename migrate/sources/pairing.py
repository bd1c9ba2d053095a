"""Which line of one text stands beside which line of another."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence

_WORD = re.compile(r"\w+")
_LEAST_LIKENESS = 0.2
_MOST_CANDIDATES = 2500  # the search is quadratic

Pair = tuple[int | None, int | None]


def paired(old: Sequence[str], new: Sequence[str]) -> Iterator[Pair]:
    """Every index of both, in order. A line that was only indented stays beside itself."""
    matcher = difflib.SequenceMatcher(None, [text.strip() for text in old], [text.strip() for text in new])
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        mine, theirs = range(start, end), range(new_start, new_end)
        anchors = _most_alike(old, new, mine, theirs) if len(mine) != len(theirs) else []
        for one, other in [*anchors, (end, new_end)]:
            yield from itertools.zip_longest(range(start, one), range(new_start, other))
            if one < end:
                yield one, other
            start, new_start = one + 1, other + 1


def _most_alike(old: Sequence[str], new: Sequence[str], mine: range, theirs: range) -> list[tuple[int, int]]:
    """The best pairs that do not cross."""
    if len(mine) * len(theirs) > _MOST_CANDIDATES:
        return []
    scored = sorted((-_likeness(old[one], new[other]), one, other) for one in mine for other in theirs)
    anchors: list[tuple[int, int]] = []
    for score, one, other in scored:
        if -score >= _LEAST_LIKENESS and all((one - a) * (other - b) > 0 for a, b in anchors):
            anchors.append((one, other))
    return sorted(anchors)


def _likeness(one: str, other: str) -> float:
    mine, theirs = set(_WORD.findall(one)), set(_WORD.findall(other))
    return sum(map(len, mine & theirs)) / (sum(map(len, mine | theirs)) or 1)  # a long name says more than an `x`
