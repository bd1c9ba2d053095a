"""Merge two sets of changes to one file, with git."""

import subprocess
import tempfile
from difflib import SequenceMatcher
from pathlib import Path

from migrate.sources import notebook
from migrate.sources.source import Source, Unreadable


class Conflict(Exception):
    """The message completes "because ..."."""


def merged(path: Path, base: bytes, yours: bytes, ours: bytes) -> bytes:
    """What a person has made of `base`, together with what the tool has."""
    try:
        result = _merged(base, yours, ours)
    except FileNotFoundError:
        raise Conflict("you have edited it since, and merging needs git") from None
    if result is None:
        raise Conflict("you have edited a line that would change")
    if result not in (yours, ours) and _is_valid(path, yours) and not _is_valid(path, result):
        raise Conflict("it would not be valid together with your later edits")
    return result


def _is_valid(path: Path, content: bytes) -> bool:
    try:
        return path.suffix not in ("", ".py", notebook.SUFFIX) or not Source.of(path, content).origin.unparsed
    except Unreadable:
        return False


def _merged(base: bytes, one: bytes, other: bytes) -> bytes | None:
    if base == other:
        return one
    if base == one or one == other:
        return other
    result = _merge_file(base, one, other)
    return (
        _merge_neighbours(*(text.splitlines(keepends=True) for text in (base, one, other)))
        if result is None
        else result
    )


def _merge_neighbours(base: list[bytes], one: list[bytes], other: list[bytes]) -> bytes | None:
    """git takes changes to neighbouring lines for a conflict. Here only changes to the same line are one."""
    blocks = SequenceMatcher(None, base, one, autojunk=False).get_matching_blocks()
    kept = {start + step: new_start + step for start, new_start, size in blocks for step in range(size)}
    kept |= {-1: -1, len(base): len(one)}
    result = list(one)
    for tag, start, end, new_start, new_end in reversed(
        SequenceMatcher(None, base, other, autojunk=False).get_opcodes()
    ):
        if tag != "equal":
            lines = range(start, end) or [line for line in (start - 1, start) if line in kept]
            shifts = {kept[line] - line if line in kept else None for line in lines}
            if len(shifts) != 1 or (shift := shifts.pop()) is None:
                return None
            result[start + shift : end + shift] = other[new_start:new_end]
    return b"".join(result)


def _merge_file(base: bytes, one: bytes, other: bytes) -> bytes | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (("base", base), ("one", one), ("other", other)):
            Path(folder, name).write_bytes(content)
        done = subprocess.run(
            ["git", "merge-file", "--stdout", "one", "base", "other"], cwd=folder, capture_output=True
        )
    return None if done.returncode else done.stdout
