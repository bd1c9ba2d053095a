"""The file that the page goes to."""

import os
import tempfile
from pathlib import Path

from migrate.errors import UserError

SUFFIXES = (".html", ".htm")


def require_writable(path: Path) -> None:
    """Call it before the work. The suffix keeps `--report train.py` from replacing a source file."""
    target = Path(os.path.realpath(path))
    if target.suffix.lower() not in SUFFIXES:
        raise _refusal(path, "it must be an .html file")
    try:
        if os.path.lexists(target) and not target.is_file():
            raise _refusal(path, "it is not a regular file")
        if target.exists() and not os.access(target, os.W_OK):
            raise _refusal(path, "it is read-only")
        with _folder_beside(target) as folder:
            Path(folder, target.name).touch()
    except OSError as error:
        raise _refusal(path, error.strerror) from None


def write(path: Path, page: str) -> None:
    """Whole or not at all."""
    target = Path(os.path.realpath(path))
    try:
        with _folder_beside(target) as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(page.encode())
            draft.replace(target)
    except OSError as error:
        raise _refusal(path, error.strerror) from None


def _folder_beside(target: Path) -> tempfile.TemporaryDirectory[str]:
    """A file in it gets the usual mode, where a temporary file would be for its owner alone."""
    return tempfile.TemporaryDirectory(dir=target.parent, prefix=".torch-migrate-")


def _refusal(path: Path, reason: str | None) -> UserError:
    return UserError(f"cannot write the report to {path}: {reason}")
