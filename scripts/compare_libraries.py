"""Compare a library's public names, signatures and defaults with today's, and write its table.

Usage: python -m scripts.compare_libraries MODULE --old PYTHON [--old PYTHON ...] [--today PYTHON]

MODULE is one of `migrate/differences/libraries`. It prints the rows that no entry or reason accounts for.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from migrate.differences import Row, account, libraries_by_module
from migrate.differences.table import FALLBACK_RULE, TABLES

Inventory = dict[str, dict[str, Any]]
Parameters = list[tuple[str, str, str | None]]  # name, kind, default
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def inventory(python: str, **request: list[str]) -> Inventory:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "inventory.json")
        command = [python, str(Path(__file__).with_name("inventory.py")), str(result)]
        subprocess.run(command, input=json.dumps(request), text=True, cwd=folder, check=True)
        found: Inventory = json.loads(result.read_text())
        return found


def argument_changes(name: str, owner: str, old: Parameters, today: Parameters) -> Iterator[Row]:
    """What `*args` and `**kwargs` take today cannot be seen, and is taken to be unchanged."""
    kinds = {kind for _, kind, _ in today}
    defaults = {argument: default for argument, _, default in today}
    by_name = {argument for argument, kind, _ in today if kind != "POSITIONAL_ONLY"}
    old_order, order = ([argument for argument, kind, _ in each if kind in POSITIONAL] for each in (old, today))
    has_moved = False
    for argument, kind, was in old:
        if kind.startswith("VAR_"):
            continue
        index = old_order.index(argument) if argument in old_order else None
        position = "" if index is None else str(index)
        if index is not None and not has_moved and "VAR_POSITIONAL" not in kinds:
            there = order[index] if index < len(order) else None
            is_renamed = there is not None and there not in old_order and argument not in defaults and was is None
            if has_moved := there != argument and not is_renamed:
                yield Row(name, owner, "moved", argument, position)
        if argument not in by_name:
            if kind != "POSITIONAL_ONLY" and "VAR_KEYWORD" not in kinds:
                yield Row(name, owner, "gone", argument, position)
        elif was is not None and defaults[argument] != was:
            change = "required" if defaults[argument] is None else "default"
            yield Row(name, owner, change, argument, position, was, defaults[argument] or "")
    if not any(kind == "VAR_POSITIONAL" for _, kind, _ in old):
        known = {argument for argument, _, _ in old}
        added = (
            argument for argument in order[len(old_order) :] if argument not in known and defaults[argument] is None
        )
        yield from (Row(name, owner, "required", argument) for argument in added)


def changes(old: Inventory, today: Inventory) -> Iterator[Row]:
    for name, was in old.items():
        holder = name.rpartition(".")[0]
        if name not in today:
            if was["owner"] == "module" or holder in today:
                yield Row(name, was["owner"], "missing")
        elif was["parameters"] is not None and today[name]["parameters"] is not None:
            yield from argument_changes(name, was["owner"], was["parameters"], today[name]["parameters"])


@click.command(help=__doc__)
@click.argument("module", type=click.Choice(list(libraries_by_module())))
@click.option("--old", "old_pythons", multiple=True, required=True)
@click.option("--today", default=sys.executable)
def main(module: str, old_pythons: tuple[str, ...], today: str) -> None:
    found: set[Row] = set()
    for python in old_pythons:
        old = inventory(python, modules=list(libraries_by_module()[module].compared))
        found.update(changes(old, inventory(today, names=list(old))))
    with (TABLES / f"{module}.tsv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, dialect="excel-tab", lineterminator="\n").writerows([Row._fields, *sorted(found)])
    for row, claim in account(module).items():
        if claim.outcome == "left" or claim.because == FALLBACK_RULE:
            click.echo(f"{claim.outcome:9}{row.change:9}{row.key} {row.old} {row.today}".rstrip())


if __name__ == "__main__":
    main()
