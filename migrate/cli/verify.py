"""`torch-migrate verify`: run the code before and after its migration, and compare."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from migrate.cli.options import quick_option, unconfined_option
from migrate.cli.report_option import report_option, write_report
from migrate.cli.streams import echo
from migrate.release import SPELLINGS


@click.command()
@click.option(
    "--run",
    "commands",
    multiple=True,
    required=True,
    metavar="COMMAND",
    help='What to run, such as "python train.py". Several run in order.',
)
@click.option(
    "--before", metavar="DIR_OR_GIT_REV", help="The old code. Default: HEAD, or the originals that apply recorded."
)
@click.option(
    "--after",
    default=".",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The migrated code. Default: the current folder.",
)
@click.option(
    "--from",
    "release",
    type=click.Choice(list(SPELLINGS)),
    help="The PyTorch release that the old code was written for. Detected if left out.",
)
@click.option(
    "--before-python",
    metavar="PATH",
    help="Run the old code with this Python and its own torch, not on the legacy runtime.",
)
@click.option(
    "--device",
    "devices",
    multiple=True,
    type=click.Choice(["cpu", "cuda", "simulated"]),
    help="Repeatable. Default: cpu, and cuda if there is a GPU, or else simulated if the code mentions CUDA.",
)
@quick_option
@click.option("--max-steps", type=click.IntRange(min=1), metavar="N", help="Stop each run after N optimiser steps.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Stop each run after this long.")
@unconfined_option
@click.option("--rtol", type=float, help="Relative tolerance. Default: by dtype, 1e-4 for float32.")
@click.option("--atol", type=float, help="Absolute tolerance. Default: by dtype, 1e-5 for float32.")
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to report.")
@report_option
def verify(
    before: str | None,
    after: Path,
    release: str | None,
    quick: bool,
    output_format: str,
    report: Path | None,
    **options: Any,
) -> None:
    """Run the old and the migrated code, and name the first value that differs.

    Exits with 0 if they are equivalent, 1 if they differ, and 2 if they could not be compared.
    """
    # Every command's module is imported for `--help`.
    from codemods import all_rules
    from migrate.harness import sides, verification
    from migrate.harness.limits import Cut
    from migrate.harness.releases import release_of
    from migrate.report.verdict_json import verdict_document
    from migrate.report.verdict_text import verdict_text
    from migrate.system import progress
    from migrate.workflow.old_side import default_old_side, recorded_release, require_old_code
    from migrate.workflow.remedies import with_remedies
    from migrate.workflow.undecided import undecided_places

    old = default_old_side(after) if before is None else sides.folder_or_revision(before, after)
    require_old_code(old)
    known = SPELLINGS.get(release or "") or (None if before else recorded_release(after)) or release_of(old)
    options |= {"cut": Cut.ALL if quick else None, "find_undecided": partial(undecided_places, known, all_rules())}
    with progress.stage("Verifying"):
        verdict = verification.verify(old, after, known, **options)
    verdict = with_remedies(verdict, after, known, all_rules())
    echo(json.dumps(verdict_document(verdict), indent=2) if output_format == "json" else verdict_text(verdict))
    write_report(report, None, verdict)
    sys.exit(verdict.exit_code)
