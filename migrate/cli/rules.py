import click

from codemods import rules_by_area
from migrate.cli.options import echo
from migrate.report.reference import listing


@click.command()
def rules() -> None:
    """List the codemods."""
    echo("\n".join(listing(rules_by_area())))
