import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrate.cli.options import echo, migration_options, planned
from migrate.migration import Migration, write
from migrate.report import text
from migrate.report.as_json import as_json
from migrate.report.diff import unified_diff
from migrate.sources.store import require_empty

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict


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
    if output and dry_run:
        raise click.UsageError("--dry-run writes nothing, so it cannot go with --output")
    if verify and not options["commands"]:
        raise click.UsageError("--verify needs a command to compare: add --run")
    if output:
        require_empty(output)
    migration = planned(options)
    if not dry_run:
        write(migration, output)
    exit_code = migration.exit_code(written=not dry_run)
    echo(text.report(migration, written=not dry_run, every_fix=False), err=True)
    verdict = None
    if verify:
        from migrate.harness import render  # slow to import

        judged = verified(migration, options["commands"], options["max_steps"], options["timeout"])
        verdict, exit_code = render.as_document(judged), max(exit_code, judged.exit_code)
        echo("\n" + render.render(judged), err=True)
    if output_format == "json":
        click.echo(as_json(migration, with_diff=dry_run, verdict=verdict))
    elif dry_run:
        click.echo(unified_diff(migration, colour=sys.stdout.isatty() and not os.getenv("NO_COLOR")), nl=False)
    sys.exit(exit_code)


def verified(migration: Migration, commands: Sequence[str], max_steps: int | None, timeout: float | None) -> "Verdict":
    """Both sides are laid over the project's folder, so it does not matter which of them has been written."""
    from migrate.harness import verification
    from migrate.harness.sides import Side

    before = Side(migration.folder, "the old code", {migration.shown(c.path): c.before for c in migration.changes})
    after = Side(migration.folder, "the migrated code", {migration.shown(c.path): c.after for c in migration.changes})
    return verification.verify(
        before, after, migration.detection.release, commands, max_steps=max_steps, timeout=timeout
    )
