import click

from migrate.cli.streams import echo


@click.command()
def rules() -> None:
    """List the codemods."""
    from codemods import rules_by_area
    from migrate.report.reference import listing

    echo("\n".join(listing(rules_by_area())))
