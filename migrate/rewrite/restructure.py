"""Rewrite a whole statement with libcst, and turn the result back into small edits."""

import ast
import difflib
import re
from collections.abc import Callable
from itertools import accumulate
from typing import TYPE_CHECKING

from migrate.rewrite.edits import Edit
from migrate.rewrite.punctuation import first_line
from migrate.rewrite.style import Style
from migrate.sources.source import Source, Span
from migrate.sources.syntax import ASYNC_STAND_IN

if TYPE_CHECKING:
    import libcst

WORD = re.compile(rb"\w+|\r\n|[ \t]+|.", re.DOTALL)
BLOCK_HEADER = "if 1:"


def restructure(
    source: Source, statement: ast.stmt, change: "Callable[[libcst.Module], libcst.Module]"
) -> list[Edit] | None:
    """The edits that `change` makes to a statement; None if libcst cannot keep its text and comments as they are."""
    import libcst  # slow to import, and few projects need it

    first, last = first_line(source, statement), statement.end_lineno or statement.lineno
    span = Span(source.line_starts[first - 1], source.line_starts[last])
    style = Style(source)
    header = BLOCK_HEADER + style.newline if style.margin(statement) else ""
    before = re.sub(r"\basync(?=\s*=)", ASYNC_STAND_IN, source.read_span(span))
    try:
        module = libcst.parse_module(header + before)
        if module.code != header + before:
            return None
        after = change(module).code.removeprefix(header)
    # Its parser raises the last two for some valid code with no space after a keyword, such as `return(x)[0].y`.
    except (libcst.ParserSyntaxError, RecursionError, libcst.CSTValidationError, TypeError):
        return None
    if after.count("#") < before.count("#"):
        return None
    return _differences(source, span.start, before.encode().splitlines(True), after.encode().splitlines(True), True)


def _differences(source: Source, start: int, old: list[bytes], new: list[bytes], by_line: bool) -> list[Edit]:
    """Edits as small as a word, so that other codemods can edit the same statement in the same pass."""
    offsets = list(accumulate(map(len, old), initial=start))
    edits = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        removed, added = b"".join(old[i:j]), b"".join(new[k:m])
        if tag == "replace" and by_line and removed.isascii() and added.isascii():
            edits += _differences(source, offsets[i], WORD.findall(removed), WORD.findall(added), False)
        elif tag != "equal":
            edits.append(Edit(source, Span(offsets[i], offsets[j]), (added.decode(),)))
    return edits
