"""`--report`, for `apply` and `verify`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict
    from migrate.workflow.migration import Migration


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


def write_report(path: Path | None, migration: Migration | None, verdict: Verdict | None, written: bool = True) -> None:
    if path:
        from codemods import all_rules
        from migrate.report.html.page import write_page  # slow to import

        write_page(path, all_rules(), migration, verdict, written=written)
