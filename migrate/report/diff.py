"""A unified diff that `git apply` accepts, in each file's own bytes. A terminal shows a notebook cell by cell."""

import bisect
import difflib
import io
import os
import re
from collections.abc import Iterator

from migrate.rewrite.outcome import Change
from migrate.sources import notebook
from migrate.sources.notebook.document import Notebook
from migrate.workflow.migration import Migration

COLOURS = {b"+": b"32", b"-": b"31", b"@": b"36"}


def unified_diff(migration: Migration, colour: bool = False, terminal: bool = False) -> bytes:
    terminal = terminal or colour
    output = []
    for change in (*migration.changes, *(migration.ledger.changes() if migration.ledger and migration.changes else ())):
        name = os.fsencode(migration.shown(change.path))
        header = [
            b"--- %s\n" % (_quoted(b"a/" + name) if change.before else b"/dev/null"),
            b"+++ %s\n" % _quoted(b"b/" + name),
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
    """The JSON itself. Each hunk's header has the cell of its first change, where git puts a function's name."""
    document, lines = Notebook(change.before), _hunks(change.before, change.after)
    numbers, starts = [cell.number for cell in document.cells], list(_first_lines(document))
    for at, line in enumerate(lines):
        if header := re.match(rb"@@ -(\d+)", line):
            context = next(count for count, below in enumerate(lines[at + 1 :]) if not below.startswith(b" "))
            lines[at] = _naming(line, numbers[max(0, bisect.bisect_right(starts, int(header[1]) + context) - 1)])
    return lines


def _first_lines(document: Notebook) -> Iterator[int]:
    line, counted = 1, 0
    for start, _ in document.cells.values():
        line, counted = line + document.written.count("\n", counted, start), start
        yield line


def _naming(line: bytes, cell: int) -> bytes:
    return b"%s cell %d\n" % (line.rstrip(), cell) if line.startswith(b"@@") else line


def _quoted(name: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f]', lambda found: b"\\%03o" % found[0][0], name)
    if escaped != name:
        return b'"' + escaped + b'"'
    return name + b"\t" if b" " in name else name
