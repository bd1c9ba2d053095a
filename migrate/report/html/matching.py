"""Which words of a line changed."""

import difflib
import itertools
import re
from typing import NamedTuple

_TOKEN = re.compile(r"\w+|.", re.DOTALL)
_WORD = re.compile(r"\w+")
_MOST_TOKENS = 400  # the search is quadratic


class Piece(NamedTuple):
    text: str
    changed: bool = False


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
