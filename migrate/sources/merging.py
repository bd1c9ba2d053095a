"""Merge two sets of changes to one file, with git."""

import subprocess
import tempfile
from pathlib import Path

_SPACER = b"torch-migrate: between two lines\n"


def merged(base: bytes, one: bytes, other: bytes) -> bytes | None:
    """`None` if they conflict. Raises FileNotFoundError if git is needed and not installed."""
    if base == one or one == other:
        return other
    if (result := _merge_file(base, one, other)) is not None:
        return result
    # git takes changes to neighbouring lines for a conflict, so the lines are set apart.
    spaced = (_SPACER + b"".join(line + _SPACER for line in _lines(text)) for text in (base, one, other))
    result = _merge_file(*spaced)
    if result is not None and not one.endswith(b"\n"):
        return result.replace(_SPACER, b"").removesuffix(b"\n")
    return result and result.replace(_SPACER, b"")


def _lines(text: bytes) -> list[bytes]:
    return [line + b"\n" for line in text.removesuffix(b"\n").split(b"\n")]


def _merge_file(base: bytes, one: bytes, other: bytes) -> bytes | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (("base", base), ("one", one), ("other", other)):
            Path(folder, name).write_bytes(content)
        done = subprocess.run(
            ["git", "merge-file", "--stdout", "one", "base", "other"], cwd=folder, capture_output=True
        )
    return None if done.returncode else done.stdout
