"""What `apply` and `check` share."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from codemods import all_rules
from migrate.migration import Migration, Request, plan
from migrate.release import SPELLINGS

Command = Callable[..., None]

OPTIONS = [
    click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False, path_type=Path)),
    click.option(
        "--from", "release", type=click.Choice(list(SPELLINGS)),
        help="The PyTorch release that the code was written for. Detected if left out.",
    ),
    click.option("--select", multiple=True, metavar="RULE,...", help="Use only these rules."),
    click.option("--ignore", multiple=True, metavar="RULE,...", help="Do not use these rules."),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Skip what this .gitignore-style pattern matches."),
    click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to report."),
]  # fmt: skip


def migration_options(command: Command) -> Command:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def planned(options: dict[str, Any]) -> Migration:
    select, ignore = _names(options["select"]), _names(options["ignore"])
    exclude = [pattern.removeprefix("./") for pattern in options["exclude"]]
    return plan(Request(options["paths"], SPELLINGS.get(options["release"]), select, ignore, exclude), all_rules())


def _names(given: Sequence[str]) -> list[str]:
    return [name for group in given for name in group.replace(",", " ").split()]


def echo(text: str, err: bool = False) -> None:
    click.echo(text, err=err, color=False if os.getenv("NO_COLOR") else None)
