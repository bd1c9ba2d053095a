"""Find, cheaply, whether the code in and under a folder can be Python 2 at all."""

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..source import LARGEST_FILE, Source, Unreadable
from .vocabulary import DICT_METHODS, MODULES

MOST_FOLDERS = 500
CROWDED_FOLDER = 1000
_SKIPPED = frozenset({"__pycache__", "node_modules", "site-packages", "dist-packages"})
_WORDS = "|".join(
    ["xrange", "basestring", "raw_input", "unichr", "has_key", *DICT_METHODS, *MODULES.keys() - {"commands"}]
)
_PYTHON_VERSION = re.compile(rb"(?i)\bpython[\s:=(*`v-]*([23](?:\.[\dx]|\b).{0,16})")
_HINT = re.compile(
    rb"^[^#\n]*?(?:(?:^|:)[ \t]*(?:print|exec)(?:[ \t]+[^\s(=]|[\"'])|\b(?:%s)\b|(?<![.\w])(?:unicode|long|reduce)\()"
    rb"|^[ \t]*(?:except|raise) [\w.]+ *,|^[ \t]*except \(.*\) *,|<>|^ +\t|^\t+ +\S" % _WORDS.encode(),
    re.MULTILINE,
)


def read_if_hinted(known: Sequence[Source], paths: set[Path]) -> list[Source]:
    """The other files at `paths`; none unless the known ones, or files that are close to them, hint at Python 2."""
    if not paths or any(s.origin.needs_python_2 or _is_hint(s.path, s.data) for s in known):
        return _read(paths)
    above = {folder for source in known for folder in source.path.parents}
    names = {os.fsencode(path.stem) for source in known for path in (source.path, source.path.parent)}
    imports_one = re.compile(rb"\n(?:from|import) .*\b(?:%s)\b" % b"|".join(map(re.escape, names)))
    texts = ((path, _content(path)) for path in paths)
    close = ((path, text) for path, text in texts if path.parent in above or imports_one.search(b"\n" + text))
    is_hinted = any(itertools.starmap(_is_hint, close))
    return _read(paths) if is_hinted else []


def survey(root: Path) -> tuple[set[Path], list[Source]]:
    """The Python files under `root`, and the same parsed if any of them hints at Python 2."""
    paths = python_files(root)
    return paths, _read(paths) if any(_is_hint(path, _content(path)) for path in paths) else []


@functools.cache
def readme_says_python_2(folder: Path) -> bool:
    """The nearest README in the repository decides. One that also names Python 3 does not say so."""
    if readmes := sorted(folder.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")):
        text = _content(readmes[0]).replace(b"\0", b"") if readmes[0].is_file() else b""
        if lines := _PYTHON_VERSION.findall(text):
            return not any(re.search(rb"(?<![\d.])3(?:\.[\dx]|\b(?!\.\d))", line) for line in lines)
    is_top = os.path.exists(folder / ".git") or folder == folder.parent
    return not is_top and readme_says_python_2(folder.parent)


def _is_hint(path: Path, text: bytes) -> bool:
    modules = re.findall(rb"(?m)^from (\w+) import", text) if path.name == "__init__.py" else []
    return (
        readme_says_python_2(path.parent)
        or bool(_HINT.search(text))
        or any(path.with_name(f"{name.decode()}.py").is_file() for name in modules)
    )


def _read(paths: Iterable[Path]) -> list[Source]:
    sources = []
    for path in sorted(paths):
        with contextlib.suppress(Unreadable):
            sources.append(Source.read(path))
    return sources


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(LARGEST_FILE)
    except OSError:
        return b""


def python_files(root: Path) -> set[Path]:
    return set(_python_files(root))


def _python_files(root: Path) -> Iterator[Path]:
    """Breadth first and bounded, since a project's folder often holds its data set."""
    folders = [root]
    for folder in itertools.islice(folders, MOST_FOLDERS):
        try:
            with os.scandir(folder) as listing:
                entries = sorted(itertools.islice(listing, CROWDED_FOLDER), key=lambda entry: entry.name)
        except OSError:
            continue
        if any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        files = [Path(entry) for entry in entries if entry.name.endswith(".py") and entry.is_file()]
        yield from files
        if files or len(entries) < MOST_FOLDERS // 10:
            entered = (entry for entry in entries if entry.name not in _SKIPPED and not entry.name.startswith("."))
            folders += [Path(entry) for entry in entered if entry.is_dir(follow_symlinks=False)]
