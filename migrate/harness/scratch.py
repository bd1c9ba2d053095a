"""A throwaway view of a project: code and small files are copies, bulk data is linked.

The probe's `links` replaces a link with a copy before Python writes through it.
"""

import itertools
import os
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from migrate.errors import UserError
from migrate.harness.probe.links import make_private
from migrate.harness.workspace import Workspace
from migrate.sources.discover import STORE, is_environment

LARGEST_COPY = 16 * 2**20
COPIED_BYTES = 128 * 2**20
MIRRORED_ENTRIES = 10_000
CROWDED_FOLDER = 1_000
_LINKED_WHOLE = frozenset({".git", ".hg", ".svn", STORE, "node_modules", "site-packages"})


class Scratch:
    """`root` stands for `project`. It sits at the same depth under `sandbox`, so `../data` is still found.

    With `layer`, which takes the writes to all other places, it is the state that one command leaves to the next.
    A workspace has one at a time, always at the same path, since programs store paths in their files.
    """

    def __init__(self, project: Path, workspace: Workspace) -> None:
        self.project, self.workspace, self._home = project, workspace, workspace.folder / "state"
        self.sandbox, self.layer = self._home / "sandbox", self._home / "layer"
        self.root = self.mirrored(project)
        self._bytes_left, self._entries_left = COPIED_BYTES, MIRRORED_ENTRIES
        self._marked: dict[Path, tuple[int, int]] = {}

    @classmethod
    def of(cls, project: Path, workspace: Workspace, replaced: Mapping[str, bytes | None] | None = None) -> Self:
        scratch = cls(project, workspace)
        try:
            scratch.root.mkdir(parents=True)
            scratch._link_neighbours()
            scratch._mirror()
            scratch.replace(replaced or {})
        except OSError as error:
            raise UserError(f"cannot make a scratch copy of {project}: {error}") from error
        return scratch

    @classmethod
    def resumed(cls, project: Path, workspace: Workspace, kept: Path) -> Self:
        scratch = cls(project, workspace)
        # `shutil` cannot copy the marks by which a layer hides deleted files.
        done = subprocess.run(["cp", "-a", kept, scratch._home], capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise UserError(f"cannot copy what the previous command left: {done.stderr.strip()}")
        return scratch

    def keep(self, place: Path) -> None:
        """Move it to `place`, for `resumed`."""
        remove(place)
        self._home.rename(place)

    def discard(self) -> None:
        remove(self._home)

    def mirrored(self, path: Path) -> Path:
        return self.sandbox / path.relative_to(path.anchor)

    def replace(self, contents: Mapping[str, bytes | None]) -> None:
        """By path from the root. `None` stands for no file."""
        for name, content in sorted(contents.items(), key=lambda item: item[1] is not None):
            self._replace(self.root / name, content)

    def mark(self) -> None:
        self._marked = {path: _version(path) for path in self._files()}

    def written(self) -> dict[Path, Path]:
        """What was created, changed or deleted since `mark`: the real path that each file stands for, and the file."""
        return {real: path for path, real in self._files().items() if self._marked.get(path) != _version(path)}

    def restore_paths(self, text: str) -> str:
        return text.replace(str(self.sandbox), "")

    def _files(self) -> dict[Path, Path]:
        return {
            path: "/" / path.relative_to(top)
            for top in (self.layer, self.sandbox)
            for folder, _, names in os.walk(top)
            for path in (Path(folder, name) for name in names)
            if not os.path.islink(path) and os.path.exists(path)
        }

    def _link_neighbours(self) -> None:
        for real, mirrored in zip(self.project.parents, self.root.parents, strict=False):
            for entry in _first_entries(real):
                if not os.path.lexists(mirrored / entry.name):
                    (mirrored / entry.name).symlink_to(entry.path)

    def _mirror(self) -> None:
        """Breadth first, so that the budgets go to the top of the project and not to a data set's leaves."""
        folders = deque([(self.project, self.root)])
        ours = (self.workspace.folder.parent, self.workspace.temporary)  # in the project, if TMPDIR is
        while folders:
            real, mirrored = folders.popleft()
            for entry in sorted(os.scandir(real), key=lambda entry: entry.name):
                source, target = Path(entry.path), mirrored / entry.name
                if entry.name == "__pycache__" or source in ours:
                    continue
                if entry.is_symlink():
                    self._mirror_link(source, target)
                elif entry.is_dir() and self._is_worth_mirroring(source):
                    target.mkdir()
                    folders.append((source, target))
                elif entry.is_file() and self._is_worth_copying(source):
                    shutil.copy2(source, target)
                else:
                    target.symlink_to(source)

    def _mirror_link(self, source: Path, target: Path) -> None:
        real = Path(os.path.realpath(source))
        if real.is_relative_to(self.project):
            target.symlink_to(self.root / real.relative_to(self.project))
        elif real.suffix == ".py" and real.is_file():
            shutil.copy2(real, target)  # Python looks for a script's imports beside the file that a link points to
        else:
            target.symlink_to(real)

    def _is_worth_mirroring(self, folder: Path) -> bool:
        if folder.name in _LINKED_WHOLE or not os.access(folder, os.R_OK | os.X_OK):
            return False
        names = [entry.name for entry in _first_entries(folder)]
        if is_environment(folder):
            return False
        if any(name.endswith(".py") for name in names):
            return True
        if len(names) >= min(CROWDED_FOLDER, self._entries_left):
            return False
        self._entries_left -= len(names)
        return True

    def _is_worth_copying(self, file: Path) -> bool:
        if not os.access(file, os.R_OK):
            return False
        if file.suffix in (".py", ".ipynb"):
            return True
        size = file.stat().st_size
        if size > min(LARGEST_COPY, self._bytes_left):
            return False
        self._bytes_left -= size
        return True

    def _replace(self, path: Path, content: bytes | None) -> None:
        make_private(str(path.parent), str(self.sandbox))
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def remove(folder: Path) -> None:
    """Also what the program made read-only."""
    if folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as bin:
            folder.rename(Path(bin, folder.name))


def _version(path: Path) -> tuple[int, int]:
    status = path.lstat()
    return status.st_mtime_ns, status.st_size


def _first_entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(itertools.islice(entries, CROWDED_FOLDER))
    except OSError:
        return []
