"""Tell which release a project was written for, from its requirements, its README and its idioms."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from migrate.release import Release
from migrate.sources.source import Source
from migrate.sources.syntax import ASYNC_STAND_IN

LARGEST_DOCUMENT = 2**20
REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt", "setup.py", "setup.cfg", "pyproject.toml", "Pipfile",
                "*environment*.y*ml", "conda*.txt", "Dockerfile*")  # fmt: skip
MENTION = re.compile(
    r"(?<![\w.-])(?:py)?torch(?:\]\([^)\s]*\)|[\s*_`'\":=(\[-]|version)*(?P<bound>>=?|~=|≥)?[\s=*_`'\"]*v?"
    r"(?P<version>[012]\.\d+(?:\.\d+)?)(?P<later>\+(?!c)| or (?:later|higher|newer|above))?",
    re.IGNORECASE,
)


class Sign(StrEnum):
    ONLY_0_3 = "0.3"
    ONLY_0_4 = "0.4"
    UP_TO_0_4 = "0.4 or earlier"
    FROM_0_4 = "0.4 or later"
    MODERN = "1.0 or later"


KEYWORDS = {
    "volatile": Sign.ONLY_0_3, "retain_variables": Sign.ONLY_0_3, ASYNC_STAND_IN: Sign.UP_TO_0_4,
    "non_blocking": Sign.FROM_0_4, "set_to_none": Sign.MODERN, "rounding_mode": Sign.MODERN,
    "weights_only": Sign.MODERN, "enforce_sorted": Sign.MODERN, "as_tuple": Sign.MODERN,
}  # fmt: skip
TORCH_NAMES = {
    **dict.fromkeys(("gesv", "potrf", "potrs", "btrifact", "trtrs"), Sign.UP_TO_0_4),
    **dict.fromkeys(("no_grad", "set_grad_enabled", "device", "tensor", "float32", "long", "where"), Sign.FROM_0_4),
    **dict.fromkeys(
        ("bool", "BoolTensor", "linalg", "compile", "inference_mode", "autocast", "amp", "hub"), Sign.MODERN
    ),
}
METHODS = {"requires_grad_": Sign.FROM_0_4, "bool": Sign.MODERN, "AdamW": Sign.MODERN, "get_last_lr": Sign.MODERN}


@dataclass(frozen=True)
class Evidence:
    path: Path
    line: int
    text: str
    sign: Sign
    cell: int | None = None


@dataclass(frozen=True)
class Detection:
    release: Release | None
    evidence: tuple[Evidence, ...] = ()
    doubt: str = ""  # why no release was chosen although there are signs of an old one


def idioms(sources: Sequence[Source]) -> list[Evidence]:
    """One for each sign that the code shows, from the first file that does."""
    found = {idiom.sign: (source, idiom) for source in reversed(sources) for idiom in _idioms(source)}
    return [_placed(*pair) for pair in found.values()]


def detect(root: Path, in_code: Sequence[Evidence], folders: Sequence[Path] = ()) -> Detection:
    """Documents count from the first of `folders`, then `root`, that names a version."""
    claims = next(filter(None, (_claims(folder) for folder in (*folders, root))), [])
    shown = {
        sign: next(found for found in in_code if found.sign is sign) for sign in dict.fromkeys(f.sign for f in in_code)
    }
    evidence = (*claims, *shown.values())
    claimed = {claim.sign for claim in claims}
    modern, since_0_4 = Sign.MODERN in shown, Sign.MODERN in shown or Sign.FROM_0_4 in shown
    if Sign.FROM_0_4 in claimed:  # "0.4 or later" was written when 0.4 was the latest
        claimed = claimed - {Sign.FROM_0_4} or {Sign.MODERN if modern else Sign.ONLY_0_4}
    if len(claimed) > 1:
        return Detection(None, evidence, "the project names more than one version of PyTorch")
    if claimed == {Sign.MODERN} or (not claimed and Sign.ONLY_0_3 not in shown and Sign.UP_TO_0_4 not in shown):
        return Detection(None, evidence, "it names a modern PyTorch but has idioms of 0.3" * (Sign.ONLY_0_3 in shown))
    is_0_3 = claimed == {Sign.ONLY_0_3} or (not claimed and Sign.ONLY_0_3 in shown)
    if modern or (is_0_3 and since_0_4):
        return Detection(None, evidence, "the code mixes old and newer idioms, so it may be half migrated")
    if is_0_3:
        return Detection(Release.V0_3_1, evidence)
    if not claimed and not since_0_4:
        return Detection(None, evidence, "the code is old, but nothing tells 0.3 from 0.4")
    exactly_0_4_0 = claims and all(
        re.search(r"[^>]=?\s*v?0\.4\.0$", claim.text) and claim.sign is Sign.ONLY_0_4 for claim in claims
    )
    return Detection(Release.V0_4_0 if exactly_0_4_0 else Release.V0_4_1, evidence)


def _claims(folder: Path) -> list[Evidence]:
    """A requirement outranks the README, which often tells of other branches too."""
    for patterns in (REQUIREMENTS, ("[Rr][Ee][Aa][Dd][Mm][Ee]*",)):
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


def _idioms(source: Source) -> Iterator[Evidence]:
    if "torch" not in source.text:
        return
    for keyword in source.all(ast.keyword):
        if sign := KEYWORDS.get(keyword.arg or ""):
            yield Evidence(source.path, keyword.lineno, f"{keyword.arg}=".replace(ASYNC_STAND_IN, "async"), sign)
    for node in source.all(ast.Attribute):
        owner, parent = getattr(node.value, "id", ""), source.parents[node]
        if owner == "torch" and node.attr in TORCH_NAMES:
            yield Evidence(source.path, node.lineno, f"torch.{node.attr}", TORCH_NAMES[node.attr])
        elif isinstance(parent, ast.Call) and node.attr in METHODS and owner not in ("np", "numpy"):
            yield Evidence(source.path, node.lineno, f".{node.attr}()", METHODS[node.attr])
        elif "loss" in owner.lower() and node.attr == "item":
            yield Evidence(source.path, node.lineno, f"{owner}.item()", Sign.FROM_0_4)
        elif "loss" in owner.lower() and isinstance(parent, ast.Subscript) and ast.unparse(parent).endswith(".data[0]"):
            yield Evidence(source.path, node.lineno, f"{owner}.data[0]", Sign.ONLY_0_3)
