"""Write migrated files without ever leaving one half written."""

import os
import shutil
import stat
import tempfile
from collections.abc import Sequence
from pathlib import Path

from migrate.errors import UserError
from migrate.sources.discover import walk


def replace_file(path: Path, before: bytes, after: bytes) -> None:
    """Raises OSError, and leaves the file as it was, if it cannot be replaced whole."""
    status = path.stat()
    if not status.st_mode & stat.S_IWUSR:
        raise OSError("it is read-only")
    if path.read_bytes() != before:
        raise OSError("it changed while it was being migrated")
    write_atomically(path, after)


def write_atomically(path: Path, content: bytes) -> None:
    status = path.stat()
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".torch-migrate-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            os.chown(temporary, status.st_uid, status.st_gid)
        shutil.copymode(path, temporary)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"--output needs a new or empty folder, and {folder} is neither")


def copy_tree(paths: Sequence[Path], base: Path, output: Path) -> None:
    """Copy `paths`, which lie in `base`, to the same places in `output`."""
    failures: list[OSError] = []
    files = [file for path in paths for file in (walk(path, failures) if path.is_dir() else [path])]
    try:
        if failures:
            raise failures[0]
        output.mkdir(parents=True, exist_ok=True)
        for file in dict.fromkeys(files):
            if file.is_symlink() or file.is_file():
                copy = output / file.relative_to(base)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, copy, follow_symlinks=False)
    except OSError as error:
        raise UserError(f"cannot copy to {output}: {error}") from None
