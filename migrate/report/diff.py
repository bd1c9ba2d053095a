"""A unified diff that `git apply` accepts, in each file's own bytes. A terminal shows a notebook cell by cell."""

import bisect
import difflib
import io
import os
import re
from collections.abc import Iterator, Sequence

from migrate.rewrite.outcome import Change
from migrate.sources import notebook
from migrate.sources.notebook.document import Notebook
from migrate.workflow.migration import Migration

CONTEXT = 3  # lines
COLOURS = {b"+": b"32", b"-": b"31", b"@": b"36"}


def unified_diff(migration: Migration, colour: bool = False, terminal: bool = False) -> bytes:
    terminal = terminal or colour
    output = []
    for change in (*migration.changes, *(migration.ledger.changes() if migration.ledger and migration.changes else ())):
        name = os.fsencode(migration.shown(change.path))
        header = [
            b"--- %s\n" % (_quoted(b"a/" + name) if change.before else b"/dev/null"),
            b"+++ %s\n" % (_quoted(b"b/" + name) if change.after else b"/dev/null"),
        ]
        if change.path.suffix != notebook.SUFFIX:
            hunks = _hunks(change.before, change.after)
        else:
            hunks = _hunks_of_cells(change) if terminal else _hunks_naming_cells(change)
        for number, line in enumerate([*header, *hunks]):
            code = (b"1" if number < 2 else COLOURS.get(line[:1])) if colour else None
            text = line.removesuffix(b"\n")
            if terminal:  # a terminal would obey a file's own escape codes
                text = re.sub(rb"[\x00-\x08\x0b-\x1f\x7f]", b"?", text.removesuffix(b"\r"))
            output.append(b"\x1b[%sm%s\x1b[0m\n" % (code, text) if code else text + b"\n")
            if not line.endswith(b"\n"):
                output.append(b"\\ No newline at end of file\n")
    return b"".join(output)


def _hunks(before: bytes, after: bytes) -> list[bytes]:
    old, new = (io.BytesIO(content).readlines() for content in (before, after))
    return list(difflib.diff_bytes(difflib.unified_diff, old, new))[2:]


def _hunks_of_cells(change: Change) -> list[bytes]:
    pairs = zip(Notebook(change.before).cells, Notebook(change.after).cells, strict=False)
    return [
        _naming(line, old.number)
        for old, new in pairs
        for line in _hunks(*(f"{cell.source.rstrip()}\n".encode(errors="replace") for cell in (old, new)))
    ]


def _hunks_naming_cells(change: Change) -> list[bytes]:
    """The JSON itself. Each hunk's header has the cell of its first change, where git puts a function's name.

    Only the lines around the cells' sources are compared, since the outputs can have millions.
    """
    documents = Notebook(change.before), Notebook(change.after)
    old, new = (io.BytesIO(content).readlines() for content in (change.before, change.after))
    sources = list(zip(*map(_source_lines, documents), strict=False))
    numbers, starts = [cell.number for cell in documents[0].cells], [mine.start + 1 for mine, _ in sources]
    lines = []
    for mine, theirs in _with_context(sources):
        for line in _hunks(b"".join(old[mine.start : mine.stop]), b"".join(new[theirs.start : theirs.stop])):
            header = re.match(rb"@@ -(\d+)(\S*) \+(\d+)", line)
            shifted = header and b"@@ -%d%s +%d" % (
                int(header[1]) + mine.start,
                header[2],
                int(header[3]) + theirs.start,
            )
            lines.append(shifted + line[header.end() :] if header and shifted else line)
    for at, line in enumerate(lines):
        if header := re.match(rb"@@ -(\d+)", line):
            context = next(count for count, below in enumerate(lines[at + 1 :]) if not below.startswith(b" "))
            lines[at] = _naming(line, numbers[max(0, bisect.bisect_right(starts, int(header[1]) + context) - 1)])
    return lines


def _source_lines(document: Notebook) -> Iterator[range]:
    """Of each cell, from 0."""
    line, counted = 0, 0
    for start, end in document.cells.values():
        line, counted = line + document.written.count("\n", counted, start), start
        yield range(line, line + document.written.count("\n", start, end) + 1)


def _with_context(pairs: Sequence[tuple[range, ...]]) -> list[tuple[range, ...]]:
    joined: list[tuple[range, ...]] = []
    for pair in pairs:
        wide = tuple(range(max(0, lines.start - CONTEXT), lines.stop + CONTEXT) for lines in pair)
        if joined and wide[0].start <= joined[-1][0].stop:
            wide = tuple(range(first.start, last.stop) for first, last in zip(joined.pop(), wide, strict=True))
        joined.append(wide)
    return joined


def _naming(line: bytes, cell: int) -> bytes:
    return b"%s cell %d\n" % (line.rstrip(), cell) if line.startswith(b"@@") else line


def _quoted(name: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f]', lambda found: b"\\%03o" % found[0][0], name)
    if escaped != name:
        return b'"' + escaped + b'"'
    return name + b"\t" if b" " in name else name
