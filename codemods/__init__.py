"""The codemods: one file per kind of change, in folders by area."""

import importlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from migrate.rewrite import Rule


@cache
def rules_by_area() -> "dict[str, list[Rule]]":
    """Every `Rule` that a module of an area's folder defines at its top level.

    A module whose name begins with `_` is left to whoever needs it, for what is slow to import.
    """
    from migrate.rewrite import Rule

    areas: dict[str, list[Rule]] = {}
    for path in sorted(Path(__file__).parent.glob("*/[a-z]*.py")):
        members = vars(importlib.import_module(f"{__name__}.{path.parent.name}.{path.stem}")).values()
        for rule in (member for member in members if isinstance(member, Rule)):
            areas.setdefault(path.parent.name, []).append(rule)
    return areas


def all_rules() -> "list[Rule]":
    return [rule for rules in rules_by_area().values() for rule in rules]
