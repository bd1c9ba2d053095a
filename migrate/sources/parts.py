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

from migrate.sources import notebook
from migrate.sources.source import LARGEST_FILE, Source, Unreadable
from migrate.sources.syntax import LIBRARIES

IMPORT = re.compile(rb"import\b[ \t]*(?=(\([^)]*\)|[^\n;#]*))")
# What stands before it on its line, if it is a statement.
BEFORE_IMPORT = re.compile(rb"(?:^|[;:])[ \t\f]*(?:from[ \t]*([. \t\w\x80-\xff]+))?$")
LONGEST_NAME = 300  # of a module
WORD = re.compile(rb"[\w\x80-\xff-]+")
FINDS_MODULES_ITSELF = (b"importlib", b"__import__", b"imp.", b"sys.path", b"exec", b"runpy", b"%run")


def texts_if_divisible(files: Sequence[Path]) -> dict[Path, bytes] | None:
    """The code of these Python files and notebooks, unless they plainly are one program."""
    if len(files) < 2:
        return None
    top = Path(os.path.commonpath(files))
    # Through `PYTHONPATH`, a folder's modules can be reached under names that do not show the folder.
    searched = (Path(entry).absolute() for entry in os.getenv("PYTHONPATH", "").split(os.pathsep) if entry)
    if any(file.parent == top for file in files) or any(top in entry.parents for entry in searched):
        return None
    return {file: _code(file) for file in files}


def independent(texts: dict[Path, bytes]) -> list[list[Path]]:
    top = Path(os.path.commonpath(list(texts)))
    if any(top in (file, file.parent) for file in texts):
        return [list(texts)]
    folders: dict[str, dict[Path, bytes]] = defaultdict(dict)
    for file, text in texts.items():
        folders[file.parts[len(top.parts)]][file] = text
    linked = {name: {name} for name in folders}
    for one, other in _links(folders):
        merged = linked[one] | linked[other]
        linked.update(dict.fromkeys(merged, merged))
    parts = []
    for names in dict.fromkeys(map(frozenset, linked.values())):
        together = {file: text for name in folders if name in names for file, text in folders[name].items()}
        parts += [list(together)] if len(names) > 1 else independent(together)
    return parts


def _links(folders: dict[str, dict[Path, bytes]]) -> Iterator[tuple[str, str]]:
    """The pairs of folders of which one may load code of the other."""
    providers: dict[str, set[str]] = defaultdict(set)
    for name, files in folders.items():
        for file in files:
            providers[file.parent.name if file.stem == "__init__" else file.stem].add(name)
    for name, files in folders.items():
        for text in files.values():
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
        line = text[text.rfind(b"\n", 0, found.start()) + 1 : found.start()]
        if before := BEFORE_IMPORT.search(line[-LONGEST_NAME:]):
            for spelled in [before[1] + b" " + found[1]] if before[1] else found[1].split(b","):
                yield [os.fsdecode(word) for word in WORD.findall(spelled)]


def _names_folder(text: bytes, name: str) -> bool:
    """As a part of a path or of a dotted name, in quotes."""
    spelled = os.fsencode(name)
    return spelled in text and bool(re.search(rb"""["'./\\]%s["'./\\]""" % re.escape(spelled), text))


def _code(path: Path) -> bytes:
    """With a statement's continued lines joined. What cannot be read here is reported when it is migrated."""
    try:
        if path.suffix == notebook.SUFFIX:
            text = Source.read(path).data
        else:
            text = path.read_bytes() if path.is_file() and path.stat().st_size <= LARGEST_FILE else b""
    except (OSError, Unreadable):
        return b""
    lines = text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return lines.replace(b"\\\n", b" ") + b"\n" + lines if b"\\\n" in lines else lines  # a comment can end in one too
