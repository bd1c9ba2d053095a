"""What `apply` and `check` share."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrate.release import SPELLINGS

if TYPE_CHECKING:
    from migrate.workflow.planning import Request

STDIN = Path("-")
FORMATS = ("text", "json", "sarif", "github")
Command = Callable[..., None]

quick_option = click.option(
    "--quick",
    is_flag=True,
    help="Cut loops over batches and epochs to a few rounds, so that a run soon reaches its end.",
)
unconfined_option = click.option(
    "--unconfined", is_flag=True, help="Run in the scratch copy without the kernel's protection of your other files."
)
OPTIONS = [
    click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False, allow_dash=True, path_type=Path)),
    click.option(
        "--from", "release", type=click.Choice(list(SPELLINGS)),
        help="The PyTorch release that the code was written for. Detected if left out.",
    ),
    click.option("--select", multiple=True, metavar="RULE,...", help="Use only these rules."),
    click.option("--ignore", multiple=True, metavar="RULE,...", help="Do not use these rules."),
    click.option(
        "--minimal/--no-minimal", default=None,
        help="Make only the edits that are needed to run with the old numbers. Later commands keep to the choice.",
    ),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Skip what this .gitignore-style pattern matches."),
    click.option(
        "--run", "commands", multiple=True, metavar="COMMAND",
        help='Run this under old semantics, in a scratch copy, to learn what the source cannot tell. Several run in order.',
    ),
    click.option(
        "--trace", "trace_files", multiple=True, type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Use a trace from `torch-migrate run --trace`. Repeatable.",
    ),
    quick_option,
    click.option("--max-steps", type=click.IntRange(min=1), metavar="N", help="Stop each run after N optimiser steps."),
    click.option("--timeout", type=click.FloatRange(min=0, min_open=True), metavar="SECONDS", help="Stop each run after this long."),
    unconfined_option,
    click.option(
        "--stdin-filename", type=click.Path(dir_okay=False, readable=False, path_type=Path), metavar="PATH",
        help="With - as the path: the file that stdin stands for. Its imports and settings are found from there.",
    ),
    click.option("--format", "output_format", type=click.Choice(FORMATS), default="text", help="How to report."),
]  # fmt: skip


def migration_options(command: Command) -> Command:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def request_of(options: dict[str, Any], lists_undecided: bool) -> "Request":
    from migrate.harness.limits import Cut, Limits
    from migrate.workflow.planning import Request
    from migrate.workflow.runs import RunRequest

    select, ignore = _names(options["select"]), _names(options["ignore"])
    exclude = [pattern.removeprefix("./") for pattern in options["exclude"]]
    limits = Limits(
        options["max_steps"], options["timeout"], Cut.ALL if options["quick"] else None, options["unconfined"]
    )
    runs = RunRequest(options["commands"], options["trace_files"], limits)
    if limits != Limits() and not runs.commands:
        raise click.UsageError("--quick, --max-steps, --timeout and --unconfined are about a run, so they need --run")
    given = _stdin(options["paths"], options["stdin_filename"], bool(runs))
    paths, release = list(given) or options["paths"], SPELLINGS.get(options["release"])
    return Request(
        paths,
        release,
        select,
        ignore,
        exclude,
        runs,
        given,
        lists_undecided=lists_undecided,
        minimal=options["minimal"],
    )


def _stdin(paths: Sequence[Path], name: Path | None, has_runs: bool) -> dict[Path, bytes]:
    if STDIN not in paths:
        if name:
            raise click.UsageError("--stdin-filename names what is read from stdin, so the path must be -")
        return {}
    if len(paths) > 1 or has_runs:
        raise click.UsageError("- stands for one file on stdin, and cannot go with other paths, --run or --trace")
    return {(name or Path("stdin.py")).resolve(): sys.stdin.buffer.read()}


def _names(given: Sequence[str]) -> list[str]:
    return [name for group in given for name in group.replace(",", " ").split()]
