"""The folder `.torch-migrate` beside a record: the contents that it names, and what runs have shown.

Git ignores the folder. In another clone the contents come from git's history, where they have the same names.
"""

import errno
import hashlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from migrate.release import Release
from migrate.sources.discover import STORE


def name_of(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


@dataclass(frozen=True)
class Store:
    project: Path

    @property
    def folder(self) -> Path:
        return self.project / STORE

    def copy(self, name: str) -> Path:
        return self.folder / "copies" / name

    def trace_file(self, release: Release) -> Path:
        return self.folder / f"trace-{release.value}.json"

    def content(self, name: str) -> bytes | None:
        content = self.copy(name).read_bytes() if self.copy(name).is_file() else b""
        if name_of(content) != name:
            try:
                content = subprocess.run(
                    ["git", "cat-file", "blob", name], cwd=self.project, capture_output=True
                ).stdout
            except FileNotFoundError:
                return None
        return content if name_of(content) == name else None

    def create(self) -> None:
        if self.folder.is_symlink() or (self.folder / "copies").is_symlink():  # as a download can have it
            raise OSError(errno.ELOOP, "it is a link")
        (self.folder / "copies").mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(self.folder / ".gitignore"):
            (self.folder / ".gitignore").write_text("*\n")

    def keep(self, content: bytes, like: Path) -> None:
        """The copy is no more readable than `like`."""
        copy, draft = self.copy(name_of(content)), self.copy(f"draft-{os.getpid()}")
        if copy.is_file() and copy.read_bytes() == content:
            return
        mode = like.stat().st_mode & 0o666 if like.exists() else 0o600
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(copy)
        finally:
            draft.unlink(missing_ok=True)
