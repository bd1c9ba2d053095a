"""`--report`, for `apply` and `verify`."""

from pathlib import Path

import click


def _writable(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Checked as the arguments are read, so before anything is run or rewritten."""
    if path:
        from migrate.report.html.destination import require_writable

        require_writable(path)
    return path


report_option = click.option(
    "--report",
    type=click.Path(readable=False, path_type=Path),
    callback=_writable,
    metavar="FILE.html",
    help="Also write the report as one page that works offline.",
)
