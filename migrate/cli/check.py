import sys
from typing import Any

import click

from migrate.cli.options import migration_options, request_of


@click.command()
@migration_options
@click.option("--undecided", is_flag=True, help="Also list the places that neither the source nor a run has settled.")
def check(undecided: bool, output_format: str, **options: Any) -> None:
    """List what changed in PyTorch under the code at PATHS.

    Writes nothing. Exits with 0 if nothing is left to do, 1 if there is something to change or
    review, and 2 on an error.
    """
    from codemods import all_rules
    from migrate.cli.printer import Printer
    from migrate.workflow.planning import plan
    from migrate.workflow.writing import recover

    request = request_of(options, lists_undecided=undecided or output_format == "json")
    if not request.given:
        recover(request.paths, in_place=False)
    migration = plan(request, all_rules())
    printer = Printer(migration, output_format, written=False, err=False)
    if output_format == "text":
        printer.details(every_fix=True, undecided=undecided)
    printer.document()
    if output_format in ("text", "github"):
        printer.summary()
    sys.exit(migration.exit_code(written=False))
