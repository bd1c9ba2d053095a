"""The click commands: parse arguments, call one function, print."""

import importlib
import traceback
from typing import Any

import click

from migrate.errors import UserError

# Each command lives in the module of its name and is imported only when needed.
COMMANDS = ("apply", "check", "run", "verify", "rules", "explain")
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

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise Failure(str(error)) from error
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        # Python and click would exit with 1, which reads as "there is something to review" or "different".
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except OSError as error:
            raise Failure(str(error)) from error
        except Exception as error:
            raise Failure(f"a fault in torch-migrate\n{traceback.format_exc()}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="torch-migrate")
def cli() -> None:
    """Move PyTorch 0.3 and 0.4 code to today's torch and keep its numbers."""
