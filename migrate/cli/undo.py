import sys
from pathlib import Path

import click

from migrate.cli.streams import echo


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--dry-run", "--diff", "dry_run", is_flag=True, help="Write nothing, and print the diff.")
def undo(paths: tuple[Path, ...], dry_run: bool) -> None:
    """Bring back the files under PATHS as they were before apply, and keep the edits that you made since.

    PATHS is the current folder by default. Exits with 0 if all are back, 1 if some had to be left as they are,
    and 2 on an error.
    """
    from migrate.report.diff import unified_diff
    from migrate.report.undo_text import undo_lines
    from migrate.workflow import undoing
    from migrate.workflow.writing import recover

    paths = paths or (Path(),)
    if news := recover(paths, in_place=not dry_run):
        echo(news, err=True)
    undone = undoing.undo(paths, write=not dry_run)
    if dry_run:
        echo(unified_diff(undone.reversal), nl=False)
    echo("\n".join(undo_lines(undone, written=not dry_run)), err=True)
    sys.exit(2 if undone.reversal.problems else int(bool(undone.left)))
