"""Write to stdout and stderr, whoever reads them."""

import os
import re
import sys

import click


def echo(text: str | bytes, err: bool = False, nl: bool = True) -> None:
    """A reader that has left, as `head` does, costs neither the other stream nor the exit code."""
    stream = sys.stderr if err else sys.stdout
    if isinstance(text, str) and getattr(stream, "errors", None) == "strict":  # a pipe on Windows is often cp1252
        text = text.encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    try:
        click.echo(text, err=err, nl=nl)
    except BrokenPipeError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def without_workflow_commands(text: str) -> str:
    """GitHub Actions obeys `::` at the start of a line and `##[` anywhere in one, on stderr too."""
    return re.sub(r"((?:^|[\r\n])[^\S\r\n]*:)(?=:)", r"\1 ", text).replace("##[", "## [")
