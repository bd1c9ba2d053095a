"""Find the C, C++ and CUDA files that use torch, without parsing the others."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from migrate.native.lexical import COMMENT, LITERAL
from migrate.rewrite.outcome import Problem
from migrate.sources.source import LARGEST_FILE

SUFFIXES = (".cpp", ".cc", ".cxx", ".h", ".hpp", ".cu", ".cuh", ".c")
INCLUDE_OR_PROSE = re.compile(rb'#[ \t]*include[ \t]*["<](?P<header>[^">\n]+)[">]|' + COMMENT + b"|" + LITERAL)
ATEN_HEADER = re.compile(r"(ATen|c10|torch)/")
TH_HEADER = re.compile(r"TH(C|NN|CUNN)?(/|\.h$)|THC[A-Z][a-z]\w*\.(cu)?h$")
ATEN_NAME = re.compile(rb"\b(?:(?:at|torch|c10)::|AT_(?:DISPATCH_\w+|CHECK|ASSERTM?|ERROR)\s*\()")
TH_NAME = re.compile(rb"\b(?:THC(?:uda|State|CeilDiv)|TH(?:Float|Double|Long|Int|Byte)Tensor)")


@dataclass
class Candidate:
    raw: bytes
    uses_aten: bool
    uses_th: bool
    includes: list[str]
    headers: set[Path] = field(default_factory=set)  # those of the project that it includes, at any depth


def torch_files(
    files: Iterable[Path], given: Mapping[Path, bytes] | None = None
) -> tuple[dict[Path, Candidate], list[Problem]]:
    """`given` has the content of those that are not to be read from disk."""
    found, problems = {}, []
    for path in (path for path in files if path.suffix in SUFFIXES):
        try:
            if given and path in given:
                found[path] = _skim(given[path])
            elif stat.S_ISREG(path.stat().st_mode):
                with path.open("rb") as file:
                    found[path] = _skim(file.read(LARGEST_FILE + 1))
        except OSError as error:
            problems.append(Problem(path, 1, error.strerror or str(error)))
    _follow_includes(found)
    chosen = {}
    for path, candidate in found.items():
        if not (candidate.uses_aten or candidate.uses_th):
            continue
        if len(candidate.raw) > LARGEST_FILE:
            problems.append(Problem(path, 1, f"larger than the limit of {LARGEST_FILE >> 20} MiB"))
        elif b"\0" in candidate.raw:
            problems.append(Problem(path, 1, "holds NUL bytes, as UTF-16 does; save it as UTF-8"))
        else:
            chosen[path] = candidate
    return chosen, problems


def _skim(raw: bytes) -> Candidate:
    text = raw.replace(b"\0", b"")
    includes = [found["header"].decode("latin-1") for found in INCLUDE_OR_PROSE.finditer(text) if found["header"]]
    code = INCLUDE_OR_PROSE.sub(b" ", text)
    uses_aten = any(map(ATEN_HEADER.match, includes)) or bool(ATEN_NAME.search(code))
    return Candidate(raw, uses_aten, any(map(TH_HEADER.match, includes)) or bool(TH_NAME.search(code)), includes)


def _follow_includes(files: dict[Path, Candidate]) -> None:
    by_name = defaultdict(list)
    for path in files:
        by_name[path.name].append(path)

    def resolve(includer: Path, name: str) -> list[Path]:
        beside = Path(os.path.normpath(includer.parent / name))
        if beside in files:
            return [beside]
        # The include path is not known, so take the match that is nearest in the tree.
        matches = [path for path in by_name[beside.name] if path.as_posix().endswith("/" + name)]
        return sorted(matches, key=lambda path: -len(os.path.commonpath([path, includer])))[:1]

    direct = {path: {h for name in file.includes for h in resolve(path, name)} for path, file in files.items()}
    for path, file in files.items():
        new = direct[path]
        while new:
            file.headers |= new
            new = set().union(*(direct[header] for header in new)) - file.headers
        file.uses_aten |= any(files[header].uses_aten for header in file.headers)
        file.uses_th |= any(files[header].uses_th for header in file.headers)
