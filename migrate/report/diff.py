"""A unified diff that `git apply` accepts, in each file's own bytes."""

import difflib
import io
import os
import re

from migrate.migration import Migration

COLOURS = {b"+": b"32", b"-": b"31", b"@": b"36"}


def unified_diff(migration: Migration, colour: bool = False) -> bytes:
    output = []
    for change in migration.changes:
        name = os.fsencode(migration.shown(change.path))
        before, after = (io.BytesIO(content).readlines() for content in (change.before, change.after))
        lines = difflib.diff_bytes(difflib.unified_diff, before, after, _quoted(b"a/" + name), _quoted(b"b/" + name))
        for number, line in enumerate(lines):
            code = (b"1" if number < 2 else COLOURS.get(line[:1])) if colour else None
            text = line.removesuffix(b"\n")
            if colour:  # a terminal would obey a file's own escape codes
                text = re.sub(rb"[\x00-\x08\x0b-\x1f\x7f]", b"?", text.removesuffix(b"\r"))
            output.append(b"\x1b[%sm%s\x1b[0m\n" % (code, text) if code else text + b"\n")
            if not line.endswith(b"\n"):
                output.append(b"\\ No newline at end of file\n")
    return b"".join(output)


def _quoted(name: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f]', lambda found: b"\\%03o" % found[0][0], name)
    if escaped != name:
        return b'"' + escaped + b'"'
    return name + b"\t" if b" " in name else name
