import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrate.cli.options import STDIN, migration_options, request_of
from migrate.cli.report_option import report_option, write_report
from migrate.cli.streams import echo

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict
    from migrate.workflow.migration import Migration
    from migrate.workflow.planning import Request


@click.command()
@migration_options
@click.option("--dry-run", "--diff", "dry_run", is_flag=True, help="Write nothing, and print the diff.")
@click.option("--output", type=click.Path(path_type=Path), metavar="DIR", help="Write a migrated copy here.")
@click.option("--interactive", "-i", is_flag=True, help="Ask about each edit, and offer the likely edits of reviews.")
@click.option("--verify", is_flag=True, help="Then compare the old and the new code on the commands of --run.")
@report_option
def apply(
    dry_run: bool,
    interactive: bool,
    verify: bool,
    output: Path | None,
    report: Path | None,
    output_format: str,
    **options: Any,
) -> None:
    """Rewrite the code under PATHS for today's torch. With -, read one file from stdin and write it to stdout.

    With --run, the commands also run on the result. Exits with 0 if nothing is left to do, 1 if a command
    fails or there is something to review (or, in a dry run, to change), and 2 on an error.
    """
    from migrate.cli.printer import Printer
    from migrate.sources.copying import prepare_output
    from migrate.workflow.writing import recover, write

    if output and dry_run:
        raise click.UsageError("--dry-run writes nothing, so it cannot go with --output")
    if verify and not options["commands"]:
        raise click.UsageError("--verify needs a command to compare: add --run")
    if STDIN in options["paths"] and (interactive or output):
        raise click.UsageError("- takes stdin and stdout, so it cannot go with --interactive or --output")
    if STDIN in options["paths"] and output_format != "text" and not dry_run:
        raise click.UsageError(f"with - the code goes to stdout, so --format {output_format} needs --dry-run")
    request = request_of(options, lists_undecided=output_format == "json" or bool(report))
    if output:
        prepare_output(output)
    if not request.given and (news := recover(request.paths, in_place=not dry_run and not output)):
        echo(news, err=True)
    try:
        migration = _planned(request, interactive)
    except Exception:
        if not dry_run:  # an editor replaces its text with what it gets back
            echo(b"".join(request.given.values()), nl=False)
        raise
    printer = Printer(migration, output_format, written=not dry_run, err=True)
    if dry_run:
        if output_format == "text":
            printer.diff()
    elif request.given:
        echo(migration.changes[0].after if migration.changes else b"".join(request.given.values()), nl=False)
    else:
        write(migration, output)
    printer.details(every_fix=False)
    verdict = None
    try:
        if verify:
            verdict = verified(migration)
            printer.verdict(verdict)
        printer.document(verdict, with_diff=dry_run)
    finally:  # the files are written, even if the comparison breaks off
        printer.summary(verdict)
        write_report(report, migration, verdict, written=not dry_run)
    sys.exit(max(migration.exit_code(written=not dry_run), verdict.exit_code if verdict else 0))


def _planned(request: "Request", interactive: bool) -> "Migration":
    from dataclasses import replace

    from codemods import all_rules
    from migrate.workflow.planning import plan

    if interactive:
        from migrate.cli.interactive import Stepper

        request = replace(request, choose=Stepper(all_rules()))
    return plan(replace(request, tries_result=True), all_rules())


def verified(migration: "Migration") -> "Verdict":
    from codemods import all_rules
    from migrate.harness import verification
    from migrate.system import progress
    from migrate.workflow.attempt import sides_of
    from migrate.workflow.remedies import with_remedies
    from migrate.workflow.undecided import undecided_places

    commands, release = [run.command for run in migration.runs], migration.detection.release
    find = partial(undecided_places, release, all_rules())
    with progress.stage("Verifying"):
        before, after = sides_of(migration, migration.originals)
        verdict = verification.verify(before, after, release, commands, **vars(migration.limits), find_undecided=find)
    return with_remedies(verdict, after.root, release, all_rules())
