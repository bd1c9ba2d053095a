import click

from migrate.cli.streams import echo


@click.command()
@click.argument("name")
def explain(name: str) -> None:
    """Show why a codemod exists, with code before and after."""
    from codemods import all_rules
    from migrate.project.config import find_rule
    from migrate.report.reference import explanation

    echo("\n".join(explanation(find_rule(name, all_rules()))))
