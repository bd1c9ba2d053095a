"""What `scripts/compare_libraries.py` found changed in a library's public names, and what becomes of each row."""

import csv
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .catalogue import libraries_by_module
from .entry import Library

TABLES = Path(__file__).with_name("tables")
FALLBACK_RULE = "library-api"


class Row(NamedTuple):
    name: str  # dotted
    owner: str  # "module", or "class" for a method or an attribute
    change: str  # "missing"; or, of an argument, "gone", "moved", "required" or "default"
    argument: str = ""
    position: str = ""  # of the argument in the old signature, if it had one
    old: str = ""  # the default
    today: str = ""

    @property
    def key(self) -> str:
        """As that of an entry for it."""
        if self.change == "missing":
            return self.name
        return f"{self.name}(...)" if self.change == "moved" else f"{self.name}({self.argument}=)"


class Account(NamedTuple):
    outcome: str  # "rewritten", "reported", "without effect" or "left"
    because: str  # a rule's name, or the reason


def rows(module: str) -> list[Row]:
    """The table of the library that `libraries/MODULE.py` describes."""
    if not libraries_by_module()[module].compared:
        return []
    with (TABLES / f"{module}.tsv").open(encoding="utf-8", newline="") as file:
        return [Row(**row) for row in csv.DictReader(file, dialect="excel-tab")]


def claims(library: Library) -> list[tuple[str, Account]]:
    """Each pattern that accounts for rows. The first that matches counts."""
    found = [
        (key, Account(entry.outcome, entry.rule)) for entry in library.entries for key in (entry.key, *entry.covers)
    ]
    groups = {
        "rewritten": library.rewritten_by,
        "reported": library.reported_by,
        "without effect": library.without_effect,
    }
    for outcome, group in groups.items():
        found += [(pattern, Account(outcome, because)) for because, patterns in group.items() for pattern in patterns]
    return found


@cache
def account(module: str) -> dict[Row, Account]:
    claimed = claims(libraries_by_module()[module])
    exact = dict(reversed(claimed))
    patterns = [(pattern, claim) for pattern, claim in claimed if "*" in pattern]

    def of(row: Row) -> Account:
        matches = (claim for pattern, claim in patterns if fnmatchcase(row.key, pattern))
        if claim := exact.get(row.key) or next(matches, None):
            return claim
        if row.owner == "class":
            return Account("left", "the source seldom shows what class an object has")
        return Account("reported", FALLBACK_RULE)

    return {row: of(row) for row in rows(module)}


@cache
def open_rows(package: str) -> dict[str, list[Row]]:
    """By dotted name, the rows under a top-level package for which nothing better than a review is known."""
    found = defaultdict(list)
    for module in _modules_by_package().get(package, ()):
        for row, claim in account(module).items():
            if claim.because == FALLBACK_RULE:
                found[row.name].append(row)
    return dict(found)


@cache
def _modules_by_package() -> dict[str, list[str]]:
    found = defaultdict(list)
    for module, library in libraries_by_module().items():
        for package in {name.partition(".")[0] for name in library.compared}:
            found[package].append(module)
    return found
