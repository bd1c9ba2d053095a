"""The two versions of a project that are compared: a folder, or a folder as it was at a git revision."""

import ast
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from migrate.errors import UserError
from migrate.sources import discover, notebook
from migrate.sources.notebook.script import as_script, code_of
from migrate.sources.source import Source, Unreadable

_CODE = (".py", notebook.SUFFIX)
_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
_SUBMODULE = b"160000"


@dataclass(frozen=True, eq=False)
class Side:
    """`replaced` gives other contents to files of `root`, by relative path; `None` stands for no file."""

    root: Path
    name: str
    replaced: Mapping[str, bytes | None] = field(default_factory=dict)

    @cached_property
    def sources(self) -> dict[str, bytes]:
        """The code of every Python file and notebook, by relative path."""
        return {name: code_of(raw) if name.endswith(notebook.SUFFIX) else raw for name, raw in self.files.items()}

    @cached_property
    def files(self) -> dict[str, bytes]:
        found: dict[str, bytes | None] = {}
        for path in discover.project_files(self.root):
            if path.suffix in _CODE and path.is_file() and os.access(path, os.R_OK):
                found[path.relative_to(self.root).as_posix()] = path.read_bytes()
        found |= {name: content for name, content in self.replaced.items() if name.endswith(_CODE)}
        return {name: content for name, content in found.items() if content is not None}

    @cached_property
    def imported(self) -> frozenset[str]:
        """The top packages that its code imports."""
        named = (one or several for text in self.sources.values() for one, several in _IMPORT.findall(text))
        return frozenset(name.decode() for names in named for name in re.findall(rb"(?:^|,)\s*(\w+)", names))

    def tree(self, path: str) -> ast.Module | None:
        try:
            return Source.of(Path("project.py"), self.sources.get(path, b"")).tree  # a notebook's is Python by now
        except Unreadable:
            return None

    def notebook_as_script(self, script: str | None) -> Mapping[str, bytes]:
        """If `script` is a notebook, the program that plain Python runs in its place."""
        if not (script and script.endswith(notebook.SUFFIX)):
            return {}
        name = Path(os.path.relpath(self.root / script, self.root)).as_posix()
        path = self.root / name
        raw = self.replaced.get(name, path.read_bytes() if path.is_file() and not name.startswith("../") else None)
        return {} if raw is None else {name: as_script(raw)}


def folder(path: Path) -> Side:
    if not path.is_dir():
        raise UserError(f"{path} is not a folder")
    return Side(path.resolve(), str(path))


def folder_or_revision(name: str, working_tree: Path) -> Side:
    return folder(Path(name)) if Path(name).is_dir() else revision(name, working_tree)


def revision(name: str, working_tree: Path) -> Side:
    """It keeps the working tree's untracked files, since that is where the data usually is."""
    root = working_tree.resolve()
    if _git(root, "rev-parse", "--is-inside-work-tree") is None:
        raise UserError(f"{name} is not a folder, and {working_tree} is not in a git repository; give --before DIR")
    commit = _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    if commit is None:
        raise UserError(f"{name} is neither a folder nor a git revision")
    sha = commit.decode().strip()
    if not _git(root, "ls-tree", sha):
        raise UserError(f"git has no files of {working_tree} at {name}; commit the old code, or give --before DIR")
    return Side(root, f"{name} ({sha[:7]})", _as_they_were(root, sha, name))


def _as_they_were(root: Path, sha: str, name: str) -> dict[str, bytes | None]:
    """The files that changed since the commit, in its submodules too."""
    options = (
        "--raw",
        "-z",
        "--no-renames",
        "--no-abbrev",
        "--relative",
        "--no-ext-diff",
        "--ignore-submodules=untracked",
    )
    if (listing := _git(root, "diff", *options, sha, "--", ".")) is None:
        raise UserError(f"git cannot read {root} at {name}; fetch that commit, or give --before DIR")
    fields = listing.split(b"\0")
    replaced: dict[str, bytes | None] = {}
    for change, path in zip(fields[::2], map(os.fsdecode, fields[1::2]), strict=False):
        old_mode, new_mode, old_name = change.lstrip(b":").split()[:3]
        if old_mode == b"000000":
            replaced[path] = None
        elif old_mode == new_mode == _SUBMODULE:
            inner = _as_they_were(root / path, old_name.decode(), name)
            replaced |= {f"{path}/{file}": content for file, content in inner.items()}
        elif not old_mode.startswith(b"100") or new_mode == _SUBMODULE:
            raise UserError(
                f"{path} is a link or submodule that was replaced since {name}; check it out and give --before DIR"
            )
        elif (content := _git(root, "cat-file", "--filters", f"{sha}:./{path}")) is None:
            raise UserError(f"git cannot read {path} at {name}")
        else:
            replaced[path] = content
    return replaced


def _git(cwd: Path, *arguments: str) -> bytes | None:
    environment = {**os.environ, "GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(["git", *arguments], cwd=cwd, env=environment, capture_output=True)
    except FileNotFoundError:
        raise UserError("git is not installed, so --before must be a folder") from None
    return None if done.returncode else done.stdout
