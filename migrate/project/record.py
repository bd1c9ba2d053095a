"""Version 1 of `torch-migrate.json`, which says what has been migrated and from what. See docs/formats.md."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from migrate.errors import UserError
from migrate.release import Release
from migrate.sources.discover import RECORD
from migrate.sources.origin import Dialect

VERSION = 1
_DIALECTS = {"3": Dialect.PYTHON_3, "2 or 3": Dialect.EITHER, "2": Dialect.PYTHON_2}
_NAMES = {dialect: name for name, dialect in _DIALECTS.items()}


@dataclass(frozen=True)
class OpenReview:
    """It is open while the file has this `statement`. `line` is where that last stood."""

    rule: str
    line: int
    statement: str
    message: str
    likely_edit: str = ""
    evidence: str = ""
    from_run: bool = False


class Answer(NamedTuple):
    """A no to a sure edit, or a yes to a likely one. Line 0 stands for the file's Python 2 syntax."""

    line: int
    rule: str
    is_yes: bool


class Held(NamedTuple):
    rule: str
    text: str
    reason: str


@dataclass(frozen=True)
class Entry:
    """`original` and `result` name contents as git names them. Lines count in the original."""

    release: Release | None
    dialect: Dialect | None
    original: str
    result: str
    edits: dict[str, list[int]] = field(default_factory=dict)  # lines, by rule
    reviews: Sequence[OpenReview] = ()
    answers: Sequence[Answer] = ()
    held: Sequence[Held] = ()
    undecided: int = 0
    traced: bool = False
    added_later: bool = False  # it appeared in a folder that had been migrated
    behind: bool = False  # the result is not what the record's rules and runs would give


@dataclass(frozen=True)
class Rules:
    """Said against the default rules, so that a newer tool's are included."""

    defaults: bool = False
    plus: frozenset[str] = frozenset()
    minus: frozenset[str] = frozenset()
    minimal: bool = False

    def includes(self, name: str, is_default: bool) -> bool:
        return name in self.plus or (self.defaults and is_default and name not in self.minus)


@dataclass
class Record:
    """All code under `folders` was migrated, but for what is `pending`."""

    folder: Path
    raw: bytes = b""  # as it is on disk
    tool: str = ""
    rules: Rules = field(default_factory=Rules)
    commands: Sequence[str] = ()
    folders: frozenset[Path] = frozenset()
    pending: frozenset[Path] = frozenset()
    files: dict[Path, Entry] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return self.folder / RECORD

    def name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def encode(self) -> bytes:
        """A file has a line, so that git merges two people's work."""
        rules = {"defaults": self.rules.defaults, "plus": sorted(self.rules.plus), "minus": sorted(self.rules.minus)}
        rules |= {"minimal": True} if self.rules.minimal else {}
        head = {"version": VERSION, "tool": self.tool, "rules": rules, "commands": list(self.commands)}
        head |= {"folders": sorted(map(self.name, self.folders)), "pending": sorted(map(self.name, self.pending))}
        lines = [f" {json.dumps(name)}: {json.dumps(value)}," for name, value in head.items()]
        files = [
            f"  {json.dumps(self.name(path))}: {json.dumps(_dump(self.files[path]))}" for path in sorted(self.files)
        ]
        return "\n".join(["{", *lines, ' "files": {', ",\n".join(files), " }", "}", ""]).encode()


def read(folder: Path) -> Record:
    path = folder / RECORD
    raw = path.read_bytes()
    try:
        document = json.loads(raw)
        if document["version"] != VERSION:
            raise UserError(f"{path} has version {document['version']!r}; this release reads version {VERSION}")
        chosen = document["rules"]
        plus, minus = (frozenset(map(str, chosen[name])) for name in ("plus", "minus"))
        rules = Rules(bool(chosen["defaults"]), plus, minus, bool(chosen.get("minimal")))
        folders, pending = (frozenset(_paths(folder, document[name])) for name in ("folders", "pending"))
        files = dict(zip(_paths(folder, document["files"]), map(_load, document["files"].values()), strict=True))
        return Record(
            folder, raw, str(document["tool"]), rules, list(map(str, document["commands"])), folders, pending, files
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"{path} is damaged ({error!r}); mend it, or take it from git's history") from None


def _paths(folder: Path, names: Iterable[str]) -> list[Path]:
    """A record can arrive with a download, so it may name nothing outside its project."""
    paths = [folder / name for name in names]
    if outside := next((path for path in paths if ".." in path.parts or not path.is_relative_to(folder)), None):
        raise ValueError(f"{outside} is outside the project")
    return paths


def _dump(entry: Entry) -> dict[str, Any]:
    always = {"from": entry.release and entry.release.value, "original": entry.original}
    optional = {
        "result": entry.result != entry.original and entry.result,
        "python": entry.dialect and _NAMES[entry.dialect],
        "edits": entry.edits,
        "reviews": [{name: value for name, value in asdict(review).items() if value != ""} for review in entry.reviews],
        "answers": [answer._asdict() for answer in entry.answers],
        "held": [held._asdict() for held in entry.held],
        "undecided": entry.undecided,
        "traced": entry.traced,
        "added_later": entry.added_later,
        "behind": entry.behind,
    }
    return always | {name: value for name, value in optional.items() if value}


def _load(fields: dict[str, Any]) -> Entry:
    original, result = fields["original"], fields.get("result", fields["original"])
    if not all(re.fullmatch("[0-9a-f]{40}", name) for name in (original, result)):
        raise ValueError("a content's name is not 40 hexadecimal digits")
    return Entry(
        Release(fields["from"]) if fields["from"] else None,
        _DIALECTS[fields["python"]] if "python" in fields else None,
        original,
        result,
        {rule: list(map(int, lines)) for rule, lines in fields.get("edits", {}).items()},
        [_review(review) for review in fields.get("reviews", ())],
        [Answer(int(each["line"]), str(each["rule"]), bool(each["is_yes"])) for each in fields.get("answers", ())],
        [Held(*(str(each[name]) for name in Held._fields)) for each in fields.get("held", ())],
        int(fields.get("undecided", 0)),
        *(bool(fields.get(name)) for name in ("traced", "added_later", "behind")),
    )


def _review(fields: dict[str, Any]) -> OpenReview:
    statement, message, likely_edit, evidence = (
        str(fields.get(name, "")) for name in ("statement", "message", "likely_edit", "evidence")
    )
    rule, line, from_run = str(fields["rule"]), int(fields["line"]), bool(fields.get("from_run"))
    return OpenReview(rule, line, statement, message, likely_edit, evidence, from_run)
