"""Tell which release a project was written for, from its requirements, its README and its idioms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from migrate.project.idioms import OLD_SIGNS, Evidence, Sign, idioms_in
from migrate.release import Release
from migrate.rewrite.readings import Doubt
from migrate.sources.source import Source

VERSION_FINDING = "source-version"
README = "[Rr][Ee][Aa][Dd][Mm][Ee]*"
LARGEST_DOCUMENT = 2**20
REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt", "setup.py", "setup.cfg", "pyproject.toml", "Pipfile",
                "*environment*.y*ml", "conda*.txt", "Dockerfile*")  # fmt: skip
MENTION = re.compile(
    r"(?<![\w.-])(?:py)?torch(?:\]\([^)\s]*\)|[\s*_`'\":=(\[-]|version)*(?P<bound>>=?|~=|≥)?[\s=*_`'\"]*v?"
    r"(?P<version>[012]\.\d+(?:\.\d+)?)(?P<later>\+(?!c)| or (?:later|higher|newer|above))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Detection:
    release: Release | None
    evidence: tuple[Evidence, ...] = ()
    doubt: str = ""  # why no release was chosen although there are signs of an old one


def idioms(sources: Sequence[Source]) -> list[Evidence]:
    """One for each sign that the code shows, from the first file that does."""
    found = {idiom.sign: (source, idiom) for source in reversed(sources) for idiom in idioms_in(source)}
    return [_placed(*pair) for pair in found.values()]


def detect(root: Path, in_code: Sequence[Evidence], folders: Sequence[Path] = ()) -> Detection:
    """Documents count from the first of `folders`, then `root`, that names a version."""
    claims = next(filter(None, (_claims(folder) for folder in (*folders, root))), [])
    shown = {found.sign: found for found in reversed(in_code)}
    evidence = (*claims, *(found for found in reversed(shown.values()) if found.sign is not Sign.DATED))
    claimed = {claim.sign for claim in claims}
    claimed = claimed - {Sign.FROM_0_4} or claimed  # a pin outranks a bound
    if len(claimed) > 1:
        return Detection(None, evidence, "the project names more than one version of PyTorch")
    is_pinned = bool(claims) and not claims[0].path.match(README) and claimed != {Sign.FROM_0_4}
    release, doubt = _weigh(next(iter(claimed), None), is_pinned, set(shown))
    is_0_4_0 = claims and all(re.search(r"[^>]=?\s*v?0\.4\.0$", c.text) and c.sign is Sign.ONLY_0_4 for c in claims)
    return Detection(Release.V0_4_0 if release and is_0_4_0 else release, evidence, doubt)


def _weigh(claim: Sign | None, is_pinned: bool, shown: set[Sign]) -> tuple[Release | None, str]:
    """The release, or else the doubt if there is one. Code outranks prose and open bounds."""
    is_modern, is_newer = Sign.MODERN in shown, not shown.isdisjoint({Sign.MODERN, Sign.FROM_0_4})
    has_old_signs = not shown.isdisjoint(OLD_SIGNS)
    if claim is Sign.MODERN:
        return None, "it names a modern PyTorch but has idioms of 0.3" * (Sign.ONLY_0_3 in shown)
    if not has_old_signs and (claim is None or (claim is Sign.FROM_0_4 and is_modern)):
        return None, ""
    is_0_3 = claim is Sign.ONLY_0_3 or (claim is None and Sign.ONLY_0_3 in shown)
    if is_modern or (is_0_3 and is_newer):
        return None, "the code mixes old and newer idioms, so it may be half migrated"
    if is_0_3:
        return Release.V0_3_1, ""
    if (
        is_pinned
        or (has_old_signs and is_newer)
        or (claim and not shown.isdisjoint({Sign.DATED, Sign.UP_TO_0_4}) and Sign.ONLY_0_3 not in shown)
    ):
        return Release.V0_4_1, ""
    if claim is None:
        return None, "the code is old, but nothing tells 0.3 from 0.4"
    if Sign.ONLY_0_3 in shown:
        return None, "the project mentions 0.4, but the code has only idioms of 0.3"
    return None, "the project mentions 0.4, but nothing in the code shows that it is that old"


def _claims(folder: Path) -> list[Evidence]:
    """A requirement outranks the README, which often tells of other branches too."""
    for patterns in (REQUIREMENTS, (README,)):
        paths = sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})
        if found := [claim for path in paths for claim in _mentions(path, comments=patterns is not REQUIREMENTS)]:
            return list({claim.sign: claim for claim in reversed(found)}.values())
    return []


def _mentions(path: Path, comments: bool) -> Iterator[Evidence]:
    try:
        with path.open("rb") as file:
            # Dropping NULs reads the UTF-16 that `pip freeze >` writes in PowerShell; versions are ASCII.
            text = file.read(LARGEST_DOCUMENT).replace(b"\0", b"").decode(errors="replace")
    except OSError:
        return
    for number, line in enumerate(text.splitlines(), 1):
        for mention in MENTION.finditer(line if comments else line.partition("#")[0]):
            major, minor = map(int, mention["version"].split(".")[:2])
            open_ended = mention["bound"] in (">", ">=", "≥") or mention["later"]
            if major or minor > 4:
                yield Evidence(path, number, mention[0], Sign.MODERN)
            elif minor == 4:
                yield Evidence(path, number, mention[0], Sign.FROM_0_4 if open_ended else Sign.ONLY_0_4)
            elif minor == 3 and not open_ended:
                yield Evidence(path, number, mention[0], Sign.ONLY_0_3)


def _placed(source: Source, found: Evidence) -> Evidence:
    place = source.origin.place(found.line, 1)
    return replace(found, line=place.line, cell=place.cell)


def looks_old(source: Source) -> bool:
    return source.origin.needs_python_2 or any(idiom.sign in OLD_SIGNS for idiom in idioms_in(source))


def doubt_about(source: Source, release: Release | None) -> Doubt | None:
    """A file cannot have been written for a release that lacks one of its spellings."""
    if release is None:
        return None
    found = list(idioms_in(source))
    for sign in (Sign.MODERN, Sign.FROM_0_4) if release is Release.V0_3_1 else (Sign.MODERN,):
        if newer := next((_placed(source, idiom) for idiom in found if idiom.sign is sign), None):
            reason = (
                f"this file may be newer than PyTorch {release.era}, which had no `{newer.text}` (line {newer.line})"
            )
            return Doubt(reason, is_old=sign is Sign.FROM_0_4 and any(idiom.sign in OLD_SIGNS for idiom in found))
    return None
