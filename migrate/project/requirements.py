"""Update the pins of pip's requirements files and conda's environment files, and leave every other byte."""

import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from migrate.differences import pins
from migrate.project.detect import LARGEST_DOCUMENT
from migrate.project.pins import RULE, encoding_of
from migrate.rewrite.outcome import Change, Finding
from migrate.rewrite.rule import Status

FILES = ("*requirements*.txt", "requirements/*.txt", "*environment*.y*ml", "conda*.txt")
_LINE = re.compile(
    r"\ufeff?(?:\s*(?:-\s+)?['\"]?)(?P<whole>(?:[\w-]+::)?(?P<name>[A-Za-z0-9][\w.-]*)(?P<extras>\[[^]]*\])?"
    r"(?P<constraint>\s*[=<>~!][^#;'\"\\]*?)?)\s*(?:[#;'\"].*)?"
)
_WHEEL = re.compile(
    r"\ufeff?\s*(?:-\s+)?(?P<whole>https?://\S*/(?P<name>torch\w*)-(?P<version>[\d.]+\d)\S*\.whl)\s*(?:#.*)?"
)
_SILENCER = re.compile(rf"#\s*torch-migrate:\s*ignore\b(?!\s*\[(?![^]]*{RULE}))")
_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)


class _Requirement(NamedTuple):
    line: int  # from 0
    match: re.Match[str]
    constraint: str
    is_conda: bool


def is_requirements(path: Path) -> bool:
    return any(map(path.match, FILES))


def has_old_torch(path: Path) -> bool:
    try:
        return path.stat().st_size <= LARGEST_DOCUMENT and _is_old(_requirements(path, _lines(path.read_bytes())))
    except (OSError, UnicodeError):
        return False


def imported_by(sources: Iterable[bytes]) -> set[str]:
    found = (b",".join(groups).decode() for source in sources for groups in _IMPORT.findall(source))
    return {pins.normalised(name) for names in found for name in re.findall(r"(?<![\w.])\w+", names)}


def update(path: Path, content: bytes, imported: Container[str]) -> tuple[Change, list[Finding]]:
    lines, findings, kept = _lines(content), [], []
    requirements = _requirements(path, lines)

    def finding(each: _Requirement, status: Status, message: str) -> Finding:
        return Finding(path, each.line + 1, each.match.start("whole") + 1, RULE, status, message, each.match.string)

    for each in (each for each in requirements if not _SILENCER.search(each.match.string)):
        new = pins.updated(each.match["name"], each.constraint, imported, each.is_conda)
        if new is None:
            kept += [each] * (pins.is_capped(each.constraint) and pins.normalised(each.match["name"]) in imported)
            continue
        new = re.sub(r"(?=>=)|$", each.match.groupdict().get("extras") or "", new, count=1)
        message = f"this cannot be installed beside today's torch; it becomes {new}" if new else "this is obsolete"
        findings.append(finding(each, Status.FIXED, message))
        line, (start, end) = lines[each.line], each.match.span("whole")
        lines[each.line] = line[:start] + new + line[end:] if new else ""
    if kept:
        names = ", ".join(each.match["name"] for each in kept)
        findings.append(
            finding(kept[0], Status.NOTE, f"the pins of {names} stay, since later releases may behave otherwise")
        )
    if path.suffix != ".txt":
        _add_conda_forge(lines)
    return Change(path, content, "".join(lines).encode(encoding_of(content), "surrogateescape")), findings


def _lines(content: bytes) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(encoding_of(content), "surrogateescape"))


def _is_old(requirements: list[_Requirement]) -> bool:
    return any(pins.is_old_torch(each.match["name"], each.constraint) for each in requirements)


def _requirements(path: Path, lines: list[str]) -> list[_Requirement]:
    """None of a file with hashes, which only its own tool can renew."""
    if any("--hash" in line for line in lines):
        return []
    is_yaml, section, pip_margin, found = path.suffix != ".txt", "", None, []
    is_conda = is_yaml or path.match("conda*") or any("conda create" in line for line in lines[:3])
    for index, line in enumerate(line.rstrip("\r\n") for line in lines):
        margin = len(line) - len(line.lstrip())
        if is_yaml and (heading := re.match(r"\ufeff?(\w+):", line)):
            section = heading[1]
        elif is_yaml and re.match(r"\s*-\s+pip:", line):
            pip_margin = margin
        elif (not is_yaml or section == "dependencies") and (match := _WHEEL.fullmatch(line) or _LINE.fullmatch(line)):
            constraint = f"=={match['version']}" if match.re is _WHEEL else match["constraint"] or ""
            found.append(
                _Requirement(index, match, constraint, is_conda and (pip_margin is None or margin <= pip_margin))
            )
    return found


def _add_conda_forge(lines: list[str]) -> None:
    """The `pytorch` channel has no release after 2.5."""
    text = "".join(lines)
    if "conda-forge" in text or not re.search(r"^\s*-\s+pytorch>=", text, re.MULTILINE):
        return
    newline = "\r\n" if "\r\n" in text else "\n"
    for index, line in enumerate(lines[:-1]):
        if line.rstrip() == "channels:" and (item := re.match(r"\s*-\s+", lines[index + 1])):
            lines[index] += f"{item[0]}conda-forge{newline}"
        elif line.startswith("dependencies:") and "channels:" not in text:
            lines[index] = f"channels:{newline}  - conda-forge{newline}{line}"
