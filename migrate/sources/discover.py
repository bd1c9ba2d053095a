"""Find the files under the paths that the user named."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.sources.skipped import imported

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

RECORD, STORE = "torch-migrate.json", ".torch-migrate"
NEVER_ENTERED = frozenset(
    {STORE, ".git", ".hg", ".svn", ".tox", "__pycache__", ".ipynb_checkpoints", "node_modules", "site-packages"}
)
ROOT_SIGNS = (".git", "pyproject.toml", "setup.py", "requirements.txt")

Ignores = list[tuple[Path, "GitIgnoreSpec"]]


class Skip(StrEnum):
    GIT = "git ignores it"
    PATTERN = "a .gitignore names it"
    ENVIRONMENT = "it is a virtual environment or holds installed libraries"
    LINK = "it is a link that leads out of the paths given"


def common_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))


def is_top(folder: Path) -> bool:
    return any(os.path.exists(folder / sign) for sign in ROOT_SIGNS)


def project_root(paths: Sequence[Path]) -> Path:
    """The nearest folder at or above the paths that looks like the top of a project."""
    start = common_folder(paths)
    for folder in (start, *start.parents):
        if is_top(folder):
            return folder
    return Path.cwd() if start.is_relative_to(Path.cwd()) else start


def walk(top: Path, unreadable: list[OSError], skipped: dict[Path, Skip] | None = None) -> Iterator[Path]:
    """Every file and link under `top`, without environments and what git ignores. Links are not followed."""
    skipped = {} if skipped is None else skipped
    ignoring = {top: _Ignoring.at(top)}
    for name, folders, files in os.walk(top, onerror=unreadable.append):
        folder = Path(name)
        if folder != top and any(child.endswith(".dist-info") for child in folders):
            skipped[folder], folders[:] = Skip.ENVIRONMENT, []
            continue
        active = ignoring.pop(folder).within(folder, is_repository=folder != top and ".git" in (*folders, *files))
        links = [child for child in folders if (folder / child).is_symlink()]
        folders[:] = sorted(child for child in folders if child not in links and child not in NEVER_ENTERED)
        for path in (folder / child for child in folders):
            if reason := Skip.ENVIRONMENT if is_environment(path) else active.reason(path, is_folder=True):
                skipped[path] = reason
        folders[:] = [child for child in folders if folder / child not in skipped]
        ignoring.update({folder / child: active for child in folders})
        # In a worktree or a submodule `.git` is a file, and git would take a copy that has it for the same checkout.
        for path in (folder / file for file in sorted(files + links) if file != ".git"):
            if reason := active.reason(path, is_folder=False):
                skipped[path] = reason
            else:
                yield path


def project_files(
    top: Path, unreadable: list[OSError] | None = None, skipped: dict[Path, Skip] | None = None
) -> list[Path]:
    """As `walk`. With no git to say what is tracked, code that the project imports is its own, whatever is ignored."""
    unreadable, skipped = [] if unreadable is None else unreadable, {} if skipped is None else skipped
    files = list(walk(top, unreadable, skipped))
    while wanted := imported([path for path, reason in skipped.items() if reason is Skip.PATTERN], files):
        for path in wanted:
            del skipped[path]
            files += walk(path, unreadable, skipped) if path.is_dir() else [path]
    return files


def holds_installed_libraries(folder: Path) -> bool:
    """As pip leaves them with `--target`, or a cluster's modules do."""
    if folder.name in ("site-packages", "dist-packages") or folder.suffix == ".egg":
        return True
    return any(folder.glob("*.dist-info")) or any(folder.glob("*.egg-info/installed-files.txt"))


def is_environment(folder: Path) -> bool:
    """A virtual environment, or a part of one that was made in the project's own folder."""
    if folder.parent.name in ("lib", "lib64", "include") and re.fullmatch(r"(python|pypy)[\d.]+[a-z]?", folder.name):
        return True
    if any(os.path.lexists(folder / sign) for sign in ("activate_this.py", "orig-prefix.txt", "conda-meta")):
        return True
    signs = ("pyvenv.cfg", "bin/activate_this.py", "Scripts/activate_this.py")
    return any(os.path.lexists(folder / sign) for sign in signs) and not any(folder.glob("*.py"))


@dataclass(frozen=True)
class _Ignoring:
    """`ignored` is git's answer. Where git gives none, the patterns of the `.gitignore` files stand in."""

    ignored: frozenset[Path] | None
    patterns: Ignores

    @classmethod
    def at(cls, top: Path) -> "_Ignoring":
        repository = next((folder for folder in (top, *top.parents) if os.path.exists(folder / ".git")), None)
        ignored = _ask_git(top) if repository else None
        # A folder that was asked for by name is wanted, even if git ignores it.
        return cls(None if ignored is None or not ignored.isdisjoint((top, *top.parents)) else ignored, [])

    def within(self, folder: Path, is_repository: bool) -> "_Ignoring":
        own = _Ignoring(_ask_git(folder), []) if is_repository else self
        return own if own.ignored is not None else _Ignoring(None, own.patterns + _gitignore(folder))

    def reason(self, path: Path, is_folder: bool) -> Skip | None:
        if self.ignored is not None:
            return Skip.GIT if path in self.ignored else None
        return Skip.PATTERN if _is_ignored(path, self.patterns, is_folder) else None


def _ask_git(folder: Path) -> frozenset[Path] | None:
    import subprocess  # slow to import, and a check of named files has no use for it

    listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    # A hook sets these for its own repository, and a repository's settings can name a program to run.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=", *listing], cwd=folder, env=environment, capture_output=True
        )
    except OSError:
        return None
    return (
        None if done.returncode else frozenset(folder / name for name in os.fsdecode(done.stdout).split("\0") if name)
    )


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


def is_excluded(path: Path, excludes: Ignores, is_folder: bool = False) -> bool:
    return _is_ignored(path, [(folder, spec) for folder, spec in excludes if path.is_relative_to(folder)], is_folder)
