import os
import sys
from pathlib import Path
from typing import Any

import click

from migrate.cli.options import echo, migration_options, planned
from migrate.migration import write
from migrate.report import text
from migrate.report.as_json import as_json
from migrate.report.diff import unified_diff
from migrate.sources.store import require_empty


@click.command()
@migration_options
@click.option("--dry-run", "--diff", "dry_run", is_flag=True, help="Write nothing, and print the diff.")
@click.option("--output", type=click.Path(path_type=Path), metavar="DIR", help="Write a migrated copy here.")
def apply(dry_run: bool, output: Path | None, output_format: str, **options: Any) -> None:
    """Rewrite the code under PATHS for today's torch.

    Exits with 0 if nothing is left to do, 1 if there is something to review (or, in a dry run, to
    change), and 2 on an error.
    """
    if output and dry_run:
        raise click.UsageError("--dry-run writes nothing, so it cannot go with --output")
    if output:
        require_empty(output)
    migration = planned(options)
    if not dry_run:
        write(migration, output)
    if output_format == "json":
        click.echo(as_json(migration, with_diff=dry_run))
    elif dry_run:
        click.echo(unified_diff(migration, colour=sys.stdout.isatty() and not os.getenv("NO_COLOR")), nl=False)
    echo(text.report(migration, written=not dry_run, every_fix=False), err=True)
    sys.exit(migration.exit_code(written=not dry_run))
