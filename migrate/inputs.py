"""The files that a migration is about, and what came of reading them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from migrate.errors import UserError
from migrate.native.discover import SUFFIXES as NATIVE_SUFFIXES
from migrate.native.discover import torch_files
from migrate.rewrite.findings import PYTHON_2_SYNTAX
from migrate.rewrite.outcome import Finding, Problem
from migrate.rewrite.rule import Status
from migrate.sources import discover, notebook
from migrate.sources.source import InvalidSyntax, Source, Unreadable

SYNTAX_FINDING = "invalid-syntax"
SUFFIXES = (".py", notebook.SUFFIX, *NATIVE_SUFFIXES)


@dataclass
class Read:
    sources: list[Source] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # on code that is left as it is
    problems: list[Problem] = field(default_factory=list)


def find(paths: Sequence[Path], excludes: discover.Ignores) -> tuple[list[Path], list[Problem]]:
    failures: list[OSError] = []
    files: dict[Path, None] = {}
    problems = []
    for path in paths:
        if not path.is_dir() and path.suffix not in ("", *SUFFIXES):
            raise UserError(f"{path} is not a Python, C++ or CUDA file, or a notebook")
        found = (file for file in discover.walk(path, failures) if file.suffix in SUFFIXES) if path.is_dir() else [path]
        for file in (file for file in found if not discover.is_excluded(file, excludes)):
            target = Path(os.path.realpath(file)) if file.is_symlink() else file
            if target is not file and not any(target.is_relative_to(named) for named in paths):
                if file.suffix not in NATIVE_SUFFIXES or torch_files([file])[0]:
                    message = f"links to {target}, outside the paths given; name it or exclude the link"
                    problems.append(Problem(file, 1, message))
            elif not target.is_dir():
                files[target] = None
    problems += [Problem(Path(failure.filename), 1, failure.strerror or "cannot be listed") for failure in failures]
    return list(files), problems


def read(files: Sequence[Path], named: Sequence[Path], given: Mapping[Path, bytes], converts_python_2: bool) -> Read:
    """Python files and notebooks. `given` has the content of those that are not to be read from disk."""
    result = Read()
    for file in files:
        try:
            source = Source.of(file, given[file]) if file in given else Source.read(file)
        except Unreadable as error:
            # Old projects hold files that never ran. One that was asked for by name is another matter.
            if isinstance(error, InvalidSyntax) and file not in named:
                result.findings.append(_invalid(file, error.line, f"left as it is, {error}"))
            else:
                result.problems.append(Problem(file, error.line, str(error)))
            continue
        for place, cause in source.origin.unparsed[:1]:
            others = ", ".join(str(other.cell) for other, _ in source.origin.unparsed[1:])
            message = f"this cell is left as it is, not valid Python: {cause}"
            message += f". Other such cells: {others}" * bool(others)
            result.findings.append(_invalid(file, place.line, message, place.cell))
        if source.origin.converted_lines and not converts_python_2:  # then no other edit can be made either
            place = source.origin.place(source.origin.converted_lines[0], 1)
            message = f"left as it is: it has Python 2's syntax, and {PYTHON_2_SYNTAX} is not among the chosen rules"
            result.findings.append(_invalid(file, place.line, message, place.cell))
        else:
            result.sources.append(source)
    return result


def _invalid(path: Path, line: int, message: str, cell: int | None = None) -> Finding:
    return Finding(path, line, 1, SYNTAX_FINDING, Status.REVIEW, message, cell=cell)
