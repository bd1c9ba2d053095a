"""Replace several files together, so that no failure leaves a project half migrated for good.

Each new file is written beside its old one as a draft. When all are on disk they are renamed to ready, and only then
take their places. So after a kill, a draft means that nothing was replaced, and ready files alone are what was to come.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from migrate.sources import helper_modules
from migrate.sources.discover import RECORD, project_files

PREFIX, DRAFT, READY = ".torch-migrate-", ".draft", ".ready"


class Refused(OSError):
    """This one file cannot be replaced. The others can."""


@dataclass(frozen=True)
class Staged:
    """The new version of `path`, which holds `before`. A file of our own that is empty stands for none."""

    path: Path
    before: bytes

    @property
    def draft(self) -> Path:
        """Its name fits the file only for as long as nobody edits that."""
        return self.path.with_name(f"{_stem_for(self.path)}-{_digest(self.before)}{DRAFT}")

    @property
    def ready(self) -> Path:
        return self.draft.with_suffix(READY)

    def write(self, content: bytes) -> None:
        """Raises Refused, or another OSError if the disk itself fails."""
        try:
            is_new = _is_ours(self.path) and not self.before and not self.path.exists()
            status = None if is_new else self._status_if_replaceable()
            self.draft.unlink(missing_ok=True)
            with self.draft.open("xb") as file:
                _give_owner(self.draft, status or self.path.parent.stat())
                if status:
                    shutil.copystat(self.path, self.draft)  # before the content, whose writing sets the time anew
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT):
                raise
            in_folder = error.errno == errno.EACCES and error.filename == str(self.draft)
            raise Refused("its folder is read-only" if in_folder else error.strerror) from None

    def finish(self) -> None:
        self.ready.replace(self.path)
        if _is_ours(self.path) and not self.path.stat().st_size:
            self.path.unlink()

    def _status_if_replaceable(self) -> os.stat_result:
        status = self.path.stat()
        if not status.st_mode & stat.S_IWUSR:
            raise Refused("it is read-only")
        with self.path.open("r+b") as file:  # a rename would not ask whether this user may write to it
            if file.read() != self.before:
                raise Refused("it changed while it was being migrated")
        return status


def _is_ours(path: Path) -> bool:
    return path.name == RECORD or helper_modules.is_named_so(path)


def _stem_for(path: Path) -> str:
    """Not the name itself, which can be as long as a name may be."""
    return PREFIX + _digest(os.fsencode(path.name))


def _digest(content: bytes) -> str:
    import hashlib  # slow to import, and `check` gets here only after a kill

    return hashlib.sha256(content).hexdigest()[:12]


def _give_owner(path: Path, status: os.stat_result) -> None:
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(path, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)


def discard(files: Iterable[Path]) -> None:
    """Drafts go last, since they tell that the ready files are not to be used."""
    for file in sorted(files, key=lambda file: file.suffix == DRAFT):
        with suppress(OSError):
            file.unlink()


@dataclass(frozen=True)
class Leftovers:
    """What a killed run left under some paths."""

    files: list[Path]

    @classmethod
    def under(cls, paths: Sequence[Path]) -> "Leftovers":
        # By folder, since a .gitignore can hide these files from the walk.
        folders = {file.parent for path in paths for file in (project_files(path) if path.is_dir() else [path])}
        found = {file for folder in folders for file in folder.glob(f"{PREFIX}*")}
        found |= {
            file
            for path in paths
            for above in (path, *path.parents)
            for file in above.glob(f"{_stem_for(Path(RECORD))}*")
        }
        return cls(sorted(file for file in found if file.suffix in (DRAFT, READY)))

    @property
    def replacing_had_begun(self) -> bool:
        return bool(self.files) and all(file.suffix == READY for file in self.files)

    def still_to_replace(self) -> list[Staged]:
        """The files that have a ready version and have not been edited since."""
        folders = {file.parent for file in self.files}
        beside = {
            path
            for folder in folders
            for path in (*folder.iterdir(), folder / RECORD, *helper_modules.possible_paths(folder))
        }
        names = {file.name.rpartition("-")[0] for file in self.files}
        paths = (path for path in sorted(beside) if _stem_for(path) in names)
        candidates = (Staged(path, path.read_bytes() if path.exists() else b"") for path in paths)
        return [staged for staged in candidates if staged.ready in self.files]
