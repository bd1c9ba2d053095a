"""The codemods: one file per kind of change, in folders by area."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from migrate.rewrite import Rule


def rules_by_area() -> "dict[str, list[Rule]]":
    """Every `Rule` that a module of an area's folder defines at its top level."""
    from migrate.rewrite import Rule

    areas: dict[str, list[Rule]] = {}
    for found in pkgutil.walk_packages(__path__, f"{__name__}."):
        members = vars(importlib.import_module(found.name)).values()
        for rule in (member for member in members if isinstance(member, Rule)):
            areas.setdefault(found.name.split(".")[1], []).append(rule)
    return areas


def all_rules() -> "list[Rule]":
    return [rule for rules in rules_by_area().values() for rule in rules]
