"""Break a line that edits have made longer than its file allows. A break inside brackets changes no meaning."""

import ast
import io
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Edit
from migrate.rewrite.style import Style
from migrate.sources.source import Source, Span

WIDTHS = (79, 88, 100, 120)
FEWEST_LINES, SHORTEST_LONGEST = 30, 70  # below either, a file does not show what limit it keeps to


class Gap(NamedTuple):
    """A place on a line, in characters, where it can break."""

    start: int
    end: int
    depth: int
    bracket: int  # the column after the bracket that it is in


def line_breaks(draft: Draft) -> Iterator[Edit]:
    source = draft.now
    if source.path.suffix != ".py":
        return
    width, style = width_of(draft.original), Style(source)
    definitions = (node for node in source.tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef))
    helpers = (node for node in definitions if draft.is_new(source.span(node).start))
    fixed = source.string_lines.union(*(range(node.lineno, (node.end_lineno or 0) + 1) for node in helpers))
    for number, line in enumerate(source.data.splitlines(), 1):
        if len(line) > width and len(text := source.line(number)) > width and number not in fixed:
            start = source.line_starts[number - 1]
            was = draft.original.line(draft.position(start + len(text) - len(text.lstrip()))[0])
            for gap, margin in _breaks(text, width, style.indent) if len(was) <= width else ():
                span = Span(*(start + len(text[:column].encode()) for column in (gap.start, gap.end)))
                yield Edit(source, span, (style.newline + margin,))


def width_of(source: Source) -> int:
    """The narrowest usual limit that all but a few of its lines keep to."""
    lengths = sorted(map(len, source.text.splitlines()))
    longest = lengths[-1 - len(lengths) // 100] if lengths else 0
    if len(lengths) < FEWEST_LINES or longest < SHORTEST_LONGEST:
        return max(WIDTHS[-1], longest)
    return next((width for width in WIDTHS if width >= longest), longest)


def _breaks(text: str, width: int, indent: str) -> list[tuple[Gap, str]]:
    """With the margin that follows each. None is made unless all parts then fit."""
    gaps, end = _gaps(text)
    margin = text[: len(text) - len(text.lstrip())]
    for depth in sorted({gap.depth for gap in gaps}) if end > width else ():
        for bracket in dict.fromkeys(gap.bracket for gap in reversed(gaps) if gap.depth == depth):
            own = [gap for gap in gaps if (gap.depth, gap.bracket) == (depth, bracket)]
            commas = [gap for gap in own if gap.start != bracket]
            aligned = margin + " " * (bracket - len(margin))
            hanging = margin + indent * (1 + text[:end].endswith(":"))  # deeper than the block of a header
            for first, new_margin in (([], aligned), (own[:1], hanging)):
                if chosen := _filled(first, commas, len(new_margin), end, width):
                    return [(gap, new_margin) for gap in chosen]
    return []


def _filled(chosen: list[Gap], commas: list[Gap], margin: int, end: int, width: int) -> list[Gap]:
    if chosen and chosen[0].start > width:
        return []
    while True:
        start, room = (chosen[-1].end, width - margin) if chosen else (0, width)
        if end - start <= room:
            return chosen
        if not (fitting := [gap for gap in commas if start < gap.start <= start + room]):
            return []
        chosen = [*chosen, fitting[-1]]


def _gaps(text: str) -> tuple[list[Gap], int]:
    """After each opening bracket and each comma in brackets; and where the code ends."""
    tokens = []
    with suppress(tokenize.TokenError, SyntaxError):  # its brackets need not close on this line
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.string.strip() and token.type != tokenize.COMMENT and token.end[0] == 1:
                tokens.append(token)
    gaps, strings = [], 0
    opened: list[int] = []
    for token, following in pairwise(tokens):
        kind = tokenize.tok_name[token.type]
        if token.type == tokenize.ERRORTOKEN:
            return [], 0
        strings += kind.endswith("STRING_START") - kind.endswith("STRING_END")
        if token.type != tokenize.OP or strings:
            continue
        if token.string in ")]}":
            opened = opened[:-1]
        elif token.string in "([{":
            opened.append(token.end[1])
        if token.string in "([{," and opened and following.string not in ")]}":
            gaps.append(Gap(token.end[1], following.start[1], len(opened), opened[-1]))
    return gaps, tokens[-1].end[1] if tokens else 0
