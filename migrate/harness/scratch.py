"""A throwaway view of a project: code and small files are copies, bulk data is linked.

The probe's `guard` replaces a link with a copy before the program writes through it.
"""

import itertools
import os
import shutil
import stat
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path

from migrate.errors import UserError
from migrate.harness.probe.guard import make_private

WORKSPACE_PREFIX = "torch-migrate-run-"
LARGEST_COPY = 16 * 2**20
COPIED_BYTES = 128 * 2**20
MIRRORED_ENTRIES = 10_000
CROWDED_FOLDER = 1_000
_LINKED_WHOLE = frozenset({".git", ".hg", ".svn", "node_modules", "site-packages"})


def workspace_of(path: Path) -> Path:
    """The temporary folder that holds `path`. It lies inside the project if TMPDIR does."""
    return next((folder for folder in path.parents if folder.name.startswith(WORKSPACE_PREFIX)), path.parent)


class Scratch:
    """`root` stands for `project`. It sits at the same depth under `sandbox`, so `../data` is still found."""

    def __init__(self, project: Path, sandbox: Path, replaced: Mapping[str, bytes | None] | None = None) -> None:
        self.project, self.sandbox = project, sandbox
        self.root = sandbox / project.relative_to(project.anchor)
        self._bytes_left, self._entries_left = COPIED_BYTES, MIRRORED_ENTRIES
        try:
            self.root.mkdir(parents=True)
            self._link_neighbours()
            self._mirror()
            for name, content in sorted((replaced or {}).items(), key=lambda item: item[1] is not None):
                self._replace(self.root / name, content)
        except OSError as error:
            raise UserError(f"cannot make a scratch copy of {project}: {error}") from error
        self._initial = dict(self._files())

    def written(self) -> list[Path]:
        """The files that were created or changed since the copy was made."""
        return sorted(path for path, state in self._files() if self._initial.get(path) != state)

    def restore_paths(self, text: str) -> str:
        return text.replace(str(self.sandbox), "")

    def _files(self) -> Iterator[tuple[Path, tuple[int, int]]]:
        for folder, _, names in os.walk(self.sandbox):
            for path in (Path(folder, name) for name in names):
                status = path.lstat()
                if stat.S_ISREG(status.st_mode):
                    yield path, (status.st_mtime_ns, status.st_size)

    def _link_neighbours(self) -> None:
        for real, mirrored in zip(self.project.parents, self.root.parents, strict=False):
            for entry in _first_entries(real):
                if not os.path.lexists(mirrored / entry.name):
                    (mirrored / entry.name).symlink_to(entry.path)

    def _mirror(self) -> None:
        """Breadth first, so that the budgets go to the top of the project and not to a data set's leaves."""
        folders, workspace = deque([(self.project, self.root)]), workspace_of(self.sandbox)
        while folders:
            real, mirrored = folders.popleft()
            for entry in sorted(os.scandir(real), key=lambda entry: entry.name):
                source, target = Path(entry.path), mirrored / entry.name
                if entry.name == "__pycache__" or source == workspace:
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
        if "pyvenv.cfg" in names or "conda-meta" in names:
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


def _first_entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(itertools.islice(entries, CROWDED_FOLDER))
    except OSError:
        return []
