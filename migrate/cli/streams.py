"""Write to stdout and stderr, whoever reads them."""

import os
import re
import sys

import click


def echo(text: str | bytes, err: bool = False, nl: bool = True) -> None:
    """A reader that has left, as `head` does, costs neither the other stream nor the exit code."""
    try:
        click.echo(text, err=err, nl=nl)
    except BrokenPipeError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())


def without_workflow_commands(text: str) -> str:
    """GitHub Actions obeys `::` at the start of a line and `##[` anywhere in one, on stderr too."""
    return re.sub(r"((?:^|[\r\n])[^\S\r\n]*:)(?=:)", r"\1 ", text).replace("##[", "## [")
