"""Traces of originals: those that earlier runs left, and those of a version that a person has edited."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from migrate import trace
from migrate.project.past import Past
from migrate.project.store import Store
from migrate.release import Release
from migrate.sources.versions import Version
from migrate.trace import FileTrace


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def recalled(past: Past, originals: Mapping[Path, bytes]) -> dict[Path, FileTrace]:
    kept: dict[tuple[Release, str], FileTrace] = {}
    by_path: dict[Path, FileTrace] = {}
    for record in past.records:
        for release in Release:
            if (file := Store(record.folder).trace_file(release)).is_file():
                for name, traced in trace.read(file).files.items():
                    kept[release, traced.sha256] = by_path[record.folder / name] = traced
    found = {}
    for path, content in originals.items():
        entry = past.entries[path]
        # By its content, if the file has been renamed.
        if entry.traced and entry.release and (alike := kept.get((entry.release, digest(content)))):
            found[path] = by_path[path] if path in by_path and by_path[path].sha256 == alike.sha256 else alike
    return found


def together(earlier: FileTrace | None, later: FileTrace, release: Release) -> FileTrace:
    whole = trace.Trace(release)
    for each in filter(None, (earlier, later)):
        whole.update(trace.Trace(release, {"": each}))
    return whole.files[""]


def of_the_original(traced: FileTrace, path: Path, edited: bytes, original: bytes) -> FileTrace:
    """Without the sites on lines that differ."""
    if edited == original:
        return traced
    ran, wanted = Version(path, edited), Version(path, original)
    result = FileTrace(digest(original))
    for at, site in traced.sites.items():
        first = ran.moved(at.lineno, wanted)[0]
        last = first + at.end_lineno - at.lineno
        if ran.lines[at.lineno - 1 : at.end_lineno] == wanted.lines[first - 1 : last]:
            result.sites[at._replace(lineno=first, end_lineno=last)] = site
    return result
