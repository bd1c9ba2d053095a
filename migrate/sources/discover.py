"""Find the files under the paths that the user named."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".tox", "__pycache__", ".ipynb_checkpoints", "node_modules", "site-packages"}
)
ROOT_SIGNS = (".git", "pyproject.toml", "setup.py", "requirements.txt")

Ignores = list[tuple[Path, "GitIgnoreSpec"]]


def common_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))


def project_root(paths: Sequence[Path]) -> Path:
    """The nearest folder at or above the paths that looks like the top of a project."""
    start = common_folder(paths)
    for folder in (start, *start.parents):
        if any(os.path.exists(folder / sign) for sign in ROOT_SIGNS):
            return folder
    return Path.cwd() if start.is_relative_to(Path.cwd()) else start


def walk(top: Path, unreadable: list[OSError]) -> Iterator[Path]:
    """Every file and link under `top`, without environments and what git ignores. Links are not followed."""
    repository = next((folder for folder in (top, *top.parents) if os.path.exists(folder / ".git")), top)
    above = [
        entry for folder in reversed(top.parents) if folder.is_relative_to(repository) for entry in _gitignore(folder)
    ]
    # A folder that was asked for by name is wanted, even if git ignores it.
    ignores = {top: [] if _is_ignored(top, above, is_folder=True) else above}
    for name, folders, files in os.walk(top, onerror=unreadable.append):
        folder = Path(name)
        active = ignores.pop(folder) + _gitignore(folder)
        links = [child for child in folders if (folder / child).is_symlink()]
        folders[:] = sorted(child for child in folders if child not in links and _is_entered(folder / child, active))
        ignores.update({folder / child: active for child in folders})
        yield from (folder / file for file in sorted(files + links) if not _is_ignored(folder / file, active))


def _is_entered(folder: Path, ignores: Ignores) -> bool:
    is_environment = os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")
    return not (folder.name in NEVER_ENTERED or is_environment or _is_ignored(folder, ignores, is_folder=True))


def _gitignore(folder: Path) -> Ignores:
    try:
        lines = (folder / ".gitignore").read_text("utf-8-sig", errors="surrogateescape").splitlines()
    except OSError:
        return []
    return [(folder, patterns(lines))]


def patterns(lines: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # slow to import, and a check of named files seldom needs it

    # git skips a pattern that ends in a backslash; pathspec refuses the whole list.
    return GitIgnoreSpec.from_lines(line for line in lines if not line.rstrip().endswith("\\") and line.strip() != "!")


def _is_ignored(path: Path, ignores: Ignores, is_folder: bool = False) -> bool:
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False


def is_excluded(path: Path, excludes: Ignores) -> bool:
    return _is_ignored(path, [(folder, spec) for folder, spec in excludes if path.is_relative_to(folder)])
