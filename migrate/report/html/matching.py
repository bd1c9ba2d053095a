"""Which old line stands beside which new one, and which of their words changed."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(r"\w+|.", re.DOTALL)
_WORD = re.compile(r"\w+")
_LEAST_LIKENESS = 0.2
# Both searches are quadratic.
_MOST_CANDIDATES = 2500
_MOST_TOKENS = 400

Pair = tuple[int | None, int | None]


class Piece(NamedTuple):
    text: str
    changed: bool = False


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


def changed_words(old: str, new: str) -> tuple[list[Piece], list[Piece]]:
    mine, theirs = _TOKEN.findall(old), _TOKEN.findall(new)
    start = _shared_start(mine, theirs)
    tail = _shared_start(mine[start:][::-1], theirs[start:][::-1])
    flags = [[start <= at < len(tokens) - tail for at in range(len(tokens))] for tokens in (mine, theirs)]
    middles = [tokens[start : len(tokens) - tail] for tokens in (mine, theirs)]
    if max(map(len, middles)) <= _MOST_TOKENS:
        for *places, size in difflib.SequenceMatcher(None, middles[0], middles[1], False).get_matching_blocks():
            # A stray bracket or space in common would only chop the change up.
            if any(map(_WORD.match, middles[0][places[0] : places[0] + size])):
                for side, place in zip(flags, places, strict=True):
                    side[start + place : start + place + size] = [False] * size
    return _pieces(mine, flags[0]), _pieces(theirs, flags[1])


def _shared_start(mine: list[str], theirs: list[str]) -> int:
    unequal = (at for at, (one, other) in enumerate(zip(mine, theirs, strict=False)) if one != other)
    return next(unequal, min(len(mine), len(theirs)))


def _pieces(tokens: list[str], flags: list[bool]) -> list[Piece]:
    runs = itertools.groupby(zip(tokens, flags, strict=True), key=lambda pair: pair[1])
    return [Piece("".join(token for token, _ in run), changed) for changed, run in runs]
