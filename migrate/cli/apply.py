import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrate.cli.options import migration_options, planned

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict
    from migrate.migration import Migration


@click.command()
@migration_options
@click.option("--dry-run", "--diff", "dry_run", is_flag=True, help="Write nothing, and print the diff.")
@click.option("--output", type=click.Path(path_type=Path), metavar="DIR", help="Write a migrated copy here.")
@click.option("--verify", is_flag=True, help="Then compare the old and the new code on the commands of --run.")
def apply(dry_run: bool, verify: bool, output: Path | None, output_format: str, **options: Any) -> None:
    """Rewrite the code under PATHS for today's torch.

    Exits with 0 if nothing is left to do, 1 if there is something to review (or, in a dry run, to
    change), and 2 on an error.
    """
    from migrate.cli.printer import Printer
    from migrate.migration import write
    from migrate.sources.store import require_empty

    if output and dry_run:
        raise click.UsageError("--dry-run writes nothing, so it cannot go with --output")
    if verify and not options["commands"]:
        raise click.UsageError("--verify needs a command to compare: add --run")
    if output:
        require_empty(output)
    migration = planned(options)
    printer = Printer(migration, output_format, written=not dry_run, err=True)
    if not dry_run:
        write(migration, output)
    elif output_format == "text":
        printer.diff()
    printer.details(every_fix=False)
    verdict = None
    try:
        if verify:
            verdict = verified(migration, options["commands"], options["max_steps"], options["timeout"])
            printer.verdict(verdict)
        printer.document(verdict, with_diff=dry_run)
    finally:  # the files are written, even if the comparison breaks off
        printer.summary(verdict)
    sys.exit(max(migration.exit_code(written=not dry_run), verdict.exit_code if verdict else 0))


def verified(
    migration: "Migration", commands: Sequence[str], max_steps: int | None, timeout: float | None
) -> "Verdict":
    """Both sides are laid over the project's folder, so it does not matter which of them has been written."""
    from migrate import progress
    from migrate.harness import verification
    from migrate.harness.sides import Side

    before = Side(migration.folder, "the old code", {migration.shown(c.path): c.before for c in migration.changes})
    after = Side(migration.folder, "the migrated code", {migration.shown(c.path): c.after for c in migration.changes})
    with progress.stage("Verifying"):
        return verification.verify(
            before, after, migration.detection.release, commands, max_steps=max_steps, timeout=timeout
        )
