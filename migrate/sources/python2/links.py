"""Which of a project's files import which."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..source import Source


@dataclass(frozen=True)
class Link:
    importer: Source
    imported: Source
    always: bool  # at the top level, so the two cannot run apart
    by_bare_name: bool  # as a file in the same folder, without a dot or a package's name


def links(sources: Sequence[Source]) -> list[Link]:
    modules = {_module(source.path): source for source in sources if source.path.suffix == ".py"}
    by_name = defaultdict(list)
    for module in modules:
        by_name[module.name].append(module)
    found = []
    for source in sources:
        for statement, level, parts in _imports(source):
            folders = source.path.parents[level - 1 : level] if level else source.path.parents
            if not level:  # old projects reach their `lib/` folder by editing `sys.path`
                folders = (*folders, *(m.parent for m in by_name[parts[0]] if len(by_name[parts[0]]) == 1))
            for folder in folders:
                chain = [folder.joinpath(*parts[: count + 1]) for count in range(len(parts))]
                reached = [module for module in chain if modules.get(module, source) is not source]
                for module in reached:
                    is_bare = not level and module.parent == source.path.parent
                    found.append(Link(source, modules[module], statement in source.tree.body, is_bare))
                if reached:
                    break
    return found


def _module(path: Path) -> Path:
    return path.parent if path.stem == "__init__" else path.with_suffix("")


def _imports(source: Source) -> Iterator[tuple[ast.stmt, int, list[str]]]:
    for plain in source.all(ast.Import):
        yield from ((plain, 0, alias.name.split(".")) for alias in plain.names)
    for node in source.all(ast.ImportFrom):
        package = node.module.split(".") if node.module else []
        yield from ((node, node.level, [*package, alias.name]) for alias in node.names)
