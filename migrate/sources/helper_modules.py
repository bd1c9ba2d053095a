"""The module that holds a folder's helpers: its name, its text, and how a file can import it."""

import ast
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from migrate.sources.source import Source
from migrate.sources.syntax import LIBRARIES

NAME = "torch_compat"
HEADER = '"""Helpers that keep what PyTorch 0.3 or 0.4, and the libraries of its time, did."""\n'
RUNS_AS_SCRIPT = re.compile(r"__main__|parse_args\(|sys\.argv")


def is_named_so(path: Path) -> bool:
    return path.suffix == ".py" and path.stem.startswith(NAME)


def path_in(folder: Path, root: Path, is_imported_bare: bool) -> Path:
    """Two folders can be on `sys.path` at once, so a name that is imported with no package must be unique."""
    parts = folder.relative_to(root).parts if is_imported_bare and folder.is_relative_to(root) else ()
    return folder / (re.sub(r"\W", "_", "_".join([NAME, *parts]), flags=re.ASCII) + ".py")


def possible_paths(folder: Path) -> set[Path]:
    return {path_in(folder, root, is_imported_bare=True) for root in (folder, *folder.parents)}


def text_of(helpers: Mapping[str, str]) -> bytes:
    if not helpers:
        return b""
    needs_torch = any(re.search(r"\btorch\.", text) and "import torch\n" not in text for text in helpers.values())
    return "\n\n".join(
        [HEADER + "\nimport torch\n" * needs_torch, *(f"{text}\n" for text in helpers.values())]
    ).encode()


def helpers_in(path: Path, content: bytes) -> dict[str, str]:
    source = Source.of(path, content)
    definitions = (node for node in source.tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef))
    return {node.name: source.read_span(source.span(node)) for node in definitions}


class Route(NamedTuple):
    folder: Path
    prefix: str  # what goes before the name of a module in that folder


class Reach:
    """Which folders a file can import from, however it is started. That is shown by the project's own imports."""

    def __init__(self, sources: Sequence[Source], root: Path) -> None:
        self._sources, self._root = sources, root

    def route(self, source: Source, above_line: int) -> Route | None:
        """To the outermost such folder around it."""
        routes = [*self._from_its_imports(source, above_line), *self._from_its_use(source)]
        inside = (route for route in routes if route.folder.is_relative_to(self._root))
        usable = (route for route in inside if route.prefix or not _installs_modules_by_name(route.folder))
        return min(usable, key=lambda route: len(route.folder.parts), default=None)

    def _from_its_imports(self, source: Source, above_line: int) -> Iterator[Route]:
        folder = source.path.parent
        for line in (node for node in source.tree.body if node.lineno < above_line):
            if isinstance(line, ast.ImportFrom) and line.level:
                yield from (
                    Route(above, "." * line.level) for above in source.path.parents[line.level - 1 : line.level]
                )
                continue
            for name, *inside in _imported(line):
                if name in sys.stdlib_module_names or name in LIBRARIES or name == source.path.stem:
                    continue
                if _has(folder, name):
                    is_sure = self._is_the_only(folder, name) or not _is_package(folder)
                    yield from [Route(folder, "")] * (is_sure and not self._is_in_a_package(source))
                elif package := next((above for above in source.path.parents if above.name == name), None):
                    is_top = _is_package(package) and not _is_package(package.parent)
                    if is_top and inside and _has(package, inside[0]) and self._is_the_only(package.parent, name):
                        yield Route(package, f"{name}.")

    def _is_the_only(self, folder: Path, name: str) -> bool:
        """A folder of tests often has the name of the package that it tests."""
        homes = self._homes.get(name, set())
        on_disk = (other for other in (self._root, self._root / "src") if other != folder)
        return homes <= {folder} and not any(_has(other, name) for other in on_disk)

    @cached_property
    def _homes(self) -> dict[str, set[Path]]:
        """For each name of a module or a folder, the folders that have one."""
        found: dict[str, set[Path]] = {}
        for path in {each for source in self._sources for each in (source.path, *source.path.parents)}:
            found.setdefault(path.name.removesuffix(".py"), set()).add(path.parent)
        return {name: homes - set(self._root.parents) for name, homes in found.items()}

    def _from_its_use(self, source: Source) -> Iterator[Route]:
        folder, is_script = source.path.parent, bool(RUNS_AS_SCRIPT.search(source.text))
        is_imported_bare = folder in self._bare_importers.get(source.path.stem, ())
        if not self._is_in_a_package(source):
            if (is_script or is_imported_bare) and not _is_package(folder):
                yield Route(folder, "")
        elif not is_script and not is_imported_bare:
            for level, package in enumerate(source.path.parents, 1):
                if package.name in self._bare_importers or not _is_package(package.parent):
                    yield Route(package, "." * level)
                    return

    def _is_in_a_package(self, source: Source) -> bool:
        """Whether it is seen to be imported as a part of one."""
        path = source.path
        return path.stem == "__init__" or (path.parent.name, path.stem) in self._members

    @cached_property
    def _members(self) -> set[tuple[str, str]]:
        """The names of a package and of something that is imported from it."""
        found: set[tuple[str, str]] = set()
        for source in self._sources:
            for line in (*source.all(ast.Import), *source.all(ast.ImportFrom)):
                above = source.path.parents[level - 1 : level] if (level := getattr(line, "level", 0)) else ()
                for dotted in _imported(line):
                    names = [*(folder.name for folder in above), *dotted]
                    found.update(pairwise(names))
        return found

    @cached_property
    def _bare_importers(self) -> dict[str, set[Path]]:
        """For the first name of each absolute import, the folders that have one."""
        found: dict[str, set[Path]] = {}
        for source in self._sources:
            for line in (*source.all(ast.Import), *source.all(ast.ImportFrom)):
                for dotted in () if getattr(line, "level", 0) else _imported(line):
                    found.setdefault(dotted[0], set()).add(source.path.parent)
        return found


def _imported(line: ast.AST) -> list[list[str]]:
    if isinstance(line, ast.ImportFrom):
        return [[*filter(None, (line.module or "").split(".")), alias.name] for alias in line.names]
    return [alias.name.split(".") for alias in line.names] if isinstance(line, ast.Import) else []


def _has(folder: Path, module: str) -> bool:
    return (folder / f"{module}.py").is_file() or any((folder / module).glob("*.py"))


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def _installs_modules_by_name(folder: Path) -> bool:
    """A new module would be left out of its wheel."""
    files = (folder / name for name in ("setup.py", "setup.cfg", "pyproject.toml"))
    return any(file.is_file() and re.search(rb"py[_-]modules", file.read_bytes()) for file in files)
