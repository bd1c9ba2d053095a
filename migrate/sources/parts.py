"""Split a folder of unrelated programs into parts, which can be migrated each by itself and side by side.

Inference also goes by names, such as those of methods and command-line options, so a project is never split just
because two of its files do not import each other. Only whole folders come apart, and only with no code above them.
"""

import codecs
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.sources.source import LARGEST_NOTEBOOK
from migrate.sources.syntax import LIBRARIES

IMPORT = re.compile(rb"import\b[ \t]*(?=(\([^)]*\)|(?:\\\r?\n|[^\r\n;#\"\\])*))")
# What stands before it on its line, if it is a statement. A notebook's lines begin with a quote.
BEFORE_IMPORT = re.compile(rb'(?:^|[;:"\r]|\\n)[ \t]*(?:from[ \t]+([.\w\x80-\xff]+)[ \t]*)?$')
LONGEST_MODULE_NAME = 300
WORD = re.compile(rb"[\w\x80-\xff-]+")
FINDS_MODULES_ITSELF = (b"importlib", b"__import__", b"imp.", b"sys.path", b"exec", b"runpy", b"%run")


def independent_parts(files: Sequence[Path]) -> list[list[Path]]:
    """`files` are Python files and notebooks. They keep their order."""
    if len(files) < 2 or (os.getenv("PYTHONPATH") and _is_on_search_path(files)):
        return [list(files)]
    top = Path(os.path.commonpath(files))
    if any(file.parent == top for file in files):
        return [list(files)]
    folders: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        folders[file.parts[len(top.parts)]].append(file)
    linked = {name: {name} for name in folders}
    for one, other in _links(folders):
        merged = linked[one] | linked[other]
        linked.update(dict.fromkeys(merged, merged))
    parts = []
    for names in dict.fromkeys(map(frozenset, linked.values())):
        together = [file for name in folders if name in names for file in folders[name]]
        parts += [together] if len(names) > 1 else independent_parts(together)
    return parts


def _is_on_search_path(files: Sequence[Path]) -> bool:
    """Then a folder's modules can be reached under names that do not show the folder."""
    top = Path(os.path.commonpath(files))
    entries = (Path(entry).absolute() for entry in os.environ["PYTHONPATH"].split(os.pathsep) if entry)
    return any(entry != top and entry.is_relative_to(top) for entry in entries)


def _links(folders: dict[str, list[Path]]) -> Iterator[tuple[str, str]]:
    """The pairs of folders of which one may load code of the other."""
    providers: dict[str, set[str]] = defaultdict(set)
    for name, files in folders.items():
        for file in files:
            providers[file.parent.name if file.stem == "__init__" else file.stem].add(name)
    for name, files in folders.items():
        for text in map(_content, files):
            for dotted in _imported(text):
                yield from ((name, word) for word in dotted if word in folders)
                # Old projects reach a `lib/` folder by editing `sys.path`.
                if dotted and dotted[0] not in LIBRARIES and len(providers[dotted[0]]) == 1:
                    yield name, min(providers[dotted[0]])
            if any(sign in text for sign in FINDS_MODULES_ITSELF):
                yield from ((name, other) for other in folders if _names_folder(text, other))


def _imported(text: bytes) -> Iterator[list[str]]:
    """The words of each import. Parsing would be exact, but here it is enough to miss none."""
    for found in IMPORT.finditer(text):
        start = max(text.rfind(b"\n", 0, found.start()) + 1, found.start() - LONGEST_MODULE_NAME)
        if before := BEFORE_IMPORT.search(text[start : found.start()].removeprefix(codecs.BOM_UTF8)):
            for spelled in [before[1] + b" " + found[1]] if before[1] else found[1].split(b","):
                yield [os.fsdecode(word) for word in WORD.findall(spelled)]


def _names_folder(text: bytes, name: str) -> bool:
    """As a part of a path or of a dotted name, in quotes."""
    spelled = os.fsencode(name)
    return spelled in text and bool(re.search(rb"""["'./\\]%s["'./\\]""" % re.escape(spelled), text))


def _content(path: Path) -> bytes:
    """What cannot be read here is reported when it is migrated."""
    try:
        return path.read_bytes() if path.is_file() and path.stat().st_size <= LARGEST_NOTEBOOK else b""
    except OSError:
        return b""
