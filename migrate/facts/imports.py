"""Resolve an import to a file of the project or to a library's dotted name."""

import ast
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from migrate.sources.discover import holds_installed_libraries
from migrate.sources.source import Source, Unreadable
from migrate.sources.syntax import LIBRARIES

# The same object under its longer names.
ALIASES = [
    (re.compile(pattern), short)
    for pattern, short in [
        (r"torch\.autograd\.(?:variable|function)\.(Variable|Function)\b", r"torch.autograd.\1"),
        (r"torch\.nn\.(?:modules(?:\.[a-z_]+)?|parameter|parallel(?:\.data_parallel)?)\.([A-Z]\w*)", r"torch.nn.\1"),
        (r"torch\.nn\.utils\.clip_grad\.(\w+)", r"torch.nn.utils.\1"),
        (r"torch\.optim\.(?!lr_scheduler)[a-z_]+\.([A-Z]\w*)", r"torch.optim.\1"),
        (r"torch\.distributions\.[a-z_]+\.([A-Z]\w*)", r"torch.distributions.\1"),
        (r"torch\.utils\.data\.(?:dataset|dataloader)\.(DataLoader|\w*Dataset)$", r"torch.utils.data.\1"),
        (r"torch\.autograd\.gradcheck\.(\w*gradcheck)", r"torch.autograd.\1"),
        (r"torch\.serialization\.(load|save)$", r"torch.\1"),
        (r"six\.moves\.(x?range|zip|map)$", r"builtins.\1"),
    ]
]


@cache
def canonical(name: str) -> str:
    for pattern, short in ALIASES:
        if match := pattern.fullmatch(name):
            return match.expand(short)
    return name


class Modules:
    """Finds modules as Python would for a script in the project: by folder, then on `PYTHONPATH`.

    A module outside the files being migrated is read for its facts alone, unless it is installed.
    """

    def __init__(self, sources: Sequence[Source], root: Path) -> None:
        self._root = root
        self._sources: dict[Path, Source | None] = {source.path: source for source in sources}
        self._by_name: dict[str, list[Path]] = {}
        for path in (path for path in self._sources if path.suffix == ".py"):
            module = path.parent if path.stem == "__init__" else path
            self._by_name.setdefault(module.name.removesuffix(".py"), []).append(module)
        entries = (Path(entry).absolute() for entry in os.getenv("PYTHONPATH", "").split(os.pathsep) if entry)
        self._search_path = [entry for entry in entries if not holds_installed_libraries(entry)]
        self._found: dict[tuple[Path, str], Path | None] = {}

    def find(self, importer: Source, name: str) -> Path | None:
        """The file, or the package's folder, that the top-level `name` refers to."""
        if name in LIBRARIES:
            return None
        key = importer.path.parent, name
        if key not in self._found:
            folders = [folder for folder in importer.path.parents if folder.is_relative_to(self._root)]
            # Inside a package, a sibling is importable by its bare name only when run as a script.
            folders.sort(key=lambda folder: (folder / "__init__.py").exists())
            candidates = (self.inside(folder, name) for folder in [*folders, *self._search_path])
            self._found[key] = next(filter(None, candidates), None) or self._only_one_named(name)
        return self._found[key]

    def imported_by(self, importer: Source) -> set[Source]:
        """The project's files that its imports load, wherever in the file they stand."""
        wanted = [(0, alias.name) for line in importer.all(ast.Import) for alias in line.names]
        for line in importer.all(ast.ImportFrom):
            wanted += [(line.level, f"{line.module or ''}.{alias.name}") for alias in line.names]
        found: set[Source | None] = set()
        for level, dotted in wanted:
            parts, above = dotted.strip(".").split("."), importer.path.parents[level - 1 : level]
            module = next(iter(above), None) if level else self.find(importer, parts.pop(0))
            while module:
                found.add(self._sources.get(module) or self._sources.get(module / "__init__.py"))
                module = self.inside(module, parts.pop(0)) if parts else None
        return set(filter(None, found))

    def _only_one_named(self, name: str) -> Path | None:
        """Old projects reach their `lib/` folder by editing `sys.path`."""
        found = self._by_name.get(name, [])
        return found[0] if len(found) == 1 else None

    def inside(self, folder: Path, name: str) -> Path | None:
        for file, module in ((folder / name / "__init__.py", folder / name), (folder / f"{name}.py",) * 2):
            if file in self._sources or os.path.isfile(file):
                return module
        return folder / name if os.path.isdir(folder / name) and any((folder / name).glob("*.py")) else None

    def source(self, module: Path) -> Source | None:
        path = module if module in self._sources or module.suffix == ".py" else module / "__init__.py"
        if path not in self._sources:
            try:
                self._sources[path] = Source.read(path)
            except Unreadable:
                self._sources[path] = None
        return self._sources[path]
