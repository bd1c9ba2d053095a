"""The click commands: parse arguments, call one function, print.

`--help` imports every command's module, so each imports the engine only inside its function.
"""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from migrate.cli.streams import echo, without_workflow_commands
from migrate.errors import UserError

# Each command lives in the module of its name and is imported only when needed.
COMMANDS = ("apply", "check", "undo", "run", "verify", "convert", "rules", "explain")
INTERRUPTED = 130


class Failure(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if os.getenv("NO_COLOR"):
            ctx.color = False
        with _exit_codes():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_codes():
            return super().invoke(ctx)


@contextmanager
def _exit_codes() -> Iterator[None]:
    """Python and click would exit with 1, which reads as "there is something to review" or "different"."""
    try:
        yield
    except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
        raise
    except (UserError, OSError) as error:
        raise Failure(without_workflow_commands(str(error))) from error
    except MemoryError:
        raise Failure("out of memory") from None
    except (KeyboardInterrupt, Exception) as error:
        # Python 3.11 wraps a Ctrl-C that arrives while a class is being defined.
        if isinstance(error, KeyboardInterrupt | click.Abort) or isinstance(error.__cause__, KeyboardInterrupt):
            echo("\nInterrupted.", err=True)
            raise click.exceptions.Exit(INTERRUPTED) from None
        import traceback

        raise Failure(f"a fault in torch-migrate\n{traceback.format_exc()}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="torch-migrate")
def cli() -> None:
    """Move PyTorch 0.3 and 0.4 code to today's torch and keep its numbers."""
