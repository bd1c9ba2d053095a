"""Whether a file or folder that the search passed over holds code that the project needs."""

import contextlib
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from migrate.sources.python2.neighbours import python_files
from migrate.sources.source import LARGEST_FILE

_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t(]+|import[ \t]+)([\w., \t]*)", re.MULTILINE)
_LIBRARIES = sys.stdlib_module_names | {"torch", "torchvision", "numpy"}


def sources_in(path: Path) -> set[Path]:
    return {path} if path.suffix in (".py", ".ipynb") else python_files(path)


def imported(skipped: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    """Those of `skipped` whose name, or that of a module in them, `files` import and do not have themselves."""
    sources = {path: found for path in skipped if (found := sources_in(path))}
    if not sources:
        return []
    code = [file for file in files if file.suffix == ".py" and file.is_file()]
    wanted = {name for file in code for name in _imported_names(file)}
    wanted -= _LIBRARIES | {name for file in code for name in (file.stem, file.parent.name)}
    return [
        path for path, found in sources.items() if not wanted.isdisjoint([path.stem, *(file.stem for file in found)])
    ]


def _imported_names(file: Path) -> set[str]:
    """Every part of every name, but those of well-known libraries."""
    names: set[bytes] = set()
    with contextlib.suppress(OSError), file.open("rb") as opened:
        for package, modules in _IMPORT.findall(opened.read(LARGEST_FILE)):
            paths = [package, *modules.split(b",")] if package else modules.split(b",")
            if package.partition(b".")[0].decode() not in _LIBRARIES:
                dotted = (path.strip().partition(b" ")[0].split(b".") for path in paths)
                names.update(name for parts in dotted if parts[0].decode() not in _LIBRARIES for name in parts)
    return {name.decode() for name in names}
