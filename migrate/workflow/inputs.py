"""The files that a migration is about, and what came of reading them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from migrate.errors import UserError
from migrate.native.discover import SUFFIXES as NATIVE_SUFFIXES
from migrate.native.discover import torch_files
from migrate.project.requirements import is_requirements
from migrate.rewrite.findings import PYTHON_2_SYNTAX
from migrate.rewrite.outcome import Finding, Problem
from migrate.rewrite.rule import Status
from migrate.sources import discover, notebook
from migrate.sources.discover import Skip
from migrate.sources.skipped import imported, sources_in
from migrate.sources.source import InvalidSyntax, Source, Unreadable

SYNTAX_FINDING = "invalid-syntax"
SKIPPED_FINDING = "skipped-source"
MOST_NAMED = 20
SUFFIXES = (".py", notebook.SUFFIX, *NATIVE_SUFFIXES)


@dataclass
class Read:
    sources: list[Source] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # on code that is left as it is
    problems: list[Problem] = field(default_factory=list)


@dataclass
class Found:
    files: list[Path]
    findings: list[Finding]  # they name the source that is skipped, unless the user excluded it
    problems: list[Problem]
    left_out: list[Path]  # files and folders with source that are skipped or excluded
    requirements: list[Path]


def find(paths: Sequence[Path], excludes: discover.Ignores) -> Found:
    excluded: list[Path] = []
    skipped: dict[Path, Skip] = {}
    failures: list[OSError] = []
    files: dict[Path, None] = {}
    problems, requirements = [], []
    for path in paths:
        if not path.is_dir() and path.suffix not in ("", *SUFFIXES):
            raise UserError(f"{path} is not a Python, C++ or CUDA file, or a notebook")
        listed = discover.project_files(path, failures, skipped) if path.is_dir() else []
        skipped |= {link: Skip.LINK for link in listed if link.suffix not in SUFFIXES and os.path.isdir(link)}
        found = [file for file in listed if file.suffix in SUFFIXES] if path.is_dir() else [path]
        requirements += [file for file in listed if is_requirements(file) and not file.is_symlink()]
        excluded += [file for file in found if discover.is_excluded(file, excludes)]
        for file in (file for file in found if not discover.is_excluded(file, excludes)):
            target = Path(os.path.realpath(file)) if file.is_symlink() else file
            if target is not file and not any(target.is_relative_to(named) for named in paths):
                if file.suffix not in NATIVE_SUFFIXES or torch_files([file])[0]:
                    message = f"links to {target}, outside the paths given; name it or exclude the link"
                    problems.append(Problem(file, 1, message))
            elif not target.is_dir():
                files[target] = None
    problems += [Problem(Path(failure.filename), 1, failure.strerror or "cannot be listed") for failure in failures]
    reached = {folder for file in files for folder in (file, *file.parents)} if skipped else set()
    left_out = {
        path: reason
        for path, reason in skipped.items()
        if path.resolve() not in reached and not discover.is_excluded(path, excludes, path.is_dir())
    }
    with_source = [path for path, why in skipped.items() if why is not Skip.ENVIRONMENT and sources_in(path)]
    requirements = [file for file in dict.fromkeys(requirements) if not discover.is_excluded(file, excludes)]
    return Found(list(files), _on_skipped(left_out, list(files)), problems, [*excluded, *with_source], requirements)


def _on_skipped(skipped: dict[Path, Skip], files: Sequence[Path]) -> list[Finding]:
    """A review for each that the project imports, and one note for the rest."""
    needed = imported([path for path, reason in skipped.items() if reason is not Skip.ENVIRONMENT], files)
    advice = "name it as a path too, or exclude it"
    findings = [
        Finding(min(sources_in(path)), 1, 1, SKIPPED_FINDING, Status.REVIEW, message)
        for path in needed
        for message in [f"the project imports {path.name}, which was not read because {skipped[path]}; {advice}"]
    ]
    others = [
        path for path, why in skipped.items() if path not in needed and (why is Skip.ENVIRONMENT or sources_in(path))
    ]
    if others and files:
        top = discover.common_folder([files[0], *(path.parent for path in others)])
        names = [f"{path.relative_to(top).as_posix()} ({skipped[path]})" for path in others[:MOST_NAMED]]
        more = f", and {len(others) - MOST_NAMED} more" * (len(others) > MOST_NAMED)
        findings.append(Finding(files[0], 1, 1, SKIPPED_FINDING, Status.NOTE, f"not read: {', '.join(names)}{more}"))
    return findings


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
        for place in source.origin.other_programs:
            message = f"the code under `{place.text}` was not read; move it to a file of its own, and migrate that"
            result.findings.append(Finding(file, 1, 1, SKIPPED_FINDING, Status.REVIEW, message, cell=place.cell))
        if source.origin.converted_lines and not converts_python_2:  # then no other edit can be made either
            place = source.origin.place(source.origin.converted_lines[0], 1)
            message = f"left as it is: it has Python 2's syntax, and {PYTHON_2_SYNTAX} is not among the chosen rules"
            result.findings.append(_invalid(file, place.line, message, place.cell))
        else:
            result.sources.append(source)
    return result


def _invalid(path: Path, line: int, message: str, cell: int | None = None) -> Finding:
    return Finding(path, line, 1, SYNTAX_FINDING, Status.REVIEW, message, cell=cell)
