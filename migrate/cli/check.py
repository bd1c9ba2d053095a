import sys
from typing import Any

import click

from migrate.cli.options import echo, migration_options, planned
from migrate.report import text
from migrate.report.as_json import as_json


@click.command()
@migration_options
def check(output_format: str, **options: Any) -> None:
    """List what changed in PyTorch under the code at PATHS.

    Writes nothing. Exits with 0 if nothing is left to do, 1 if there is something to change or
    review, and 2 on an error.
    """
    migration = planned(options)
    echo(as_json(migration) if output_format == "json" else text.report(migration, written=False, every_fix=True))
    sys.exit(migration.exit_code(written=False))
