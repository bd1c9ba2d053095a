import click

from codemods import all_rules
from migrate.cli.options import echo
from migrate.config import find_rule
from migrate.report.reference import explanation


@click.command()
@click.argument("name")
def explain(name: str) -> None:
    """Show why a codemod exists, with code before and after."""
    echo("\n".join(explanation(find_rule(name, all_rules()))))
