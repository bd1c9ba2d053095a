"""`torch-migrate run`: run untouched old code with its old results."""

import os
import sys
from pathlib import Path

import click

from migrate.errors import UserError
from migrate.release import SPELLINGS


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--from", "release", required=True, type=click.Choice(list(SPELLINGS)), help="The PyTorch the code was written for."
)
@click.option(
    "--device",
    type=click.Choice(["cpu", "simulated", "cuda"]),
    help="cpu: run hard-coded CUDA calls on the CPU. simulated: act as a GPU does, on the CPU. "
    "cuda: stop unless there is a GPU.",
)
@click.option(
    "--trace", type=click.Path(dir_okay=False, path_type=Path), help="Record what each site saw in this file."
)
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder whose code gets old semantics. Default: the current one, or the script's if that lies outside.",
)
@click.option(
    "--allow", multiple=True, metavar="NAME", help="Let checkpoints hold this class, function or package too."
)
@click.option("-m", "as_module", is_flag=True, help="PROGRAM is a module, as with `python -m`.")
@click.argument("program")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(
    release: str,
    device: str | None,
    trace: Path | None,
    root: Path | None,
    allow: tuple[str, ...],
    as_module: bool,
    program: str,
    arguments: tuple[str, ...],
) -> None:
    """Run untouched PyTorch 0.3 or 0.4 code with its old results on today's torch."""
    import subprocess

    from migrate.legacy import Settings, command
    from migrate.legacy.self_check import self_check
    from migrate.legacy.settings import ALLOWED_VARIABLE
    from migrate.report.self_check import self_check_lines

    if not as_module:
        script = Path(program).resolve()
        if not script.is_file():
            raise UserError(f"{program} is not a file; give a Python script or a notebook, or a module after -m")
        if not script.is_relative_to((root or Path.cwd()).resolve()):
            if root:
                raise UserError(f"{program} is outside --root {root}")
            root = script.parent
    _require_old_code((root or Path.cwd()).resolve(), None if as_module else Path(program).resolve())
    settings = Settings(root or Path.cwd(), SPELLINGS[release], device, trace)
    if (check := self_check(settings.release)) and not check.is_clean:
        click.echo("torch-migrate: " + "\n".join(self_check_lines(check)), err=True)
    argv = command(settings, [*(["-m"] if as_module else []), program, *arguments])
    if allow:
        os.environ[ALLOWED_VARIABLE] = ",".join([*allow, os.environ.get(ALLOWED_VARIABLE, "")])
    if os.name != "posix":
        sys.exit(subprocess.call(argv))
    os.execv(argv[0], argv)  # the program takes over this process: its signals, terminal and exit status


def _require_old_code(root: Path, script: Path | None) -> None:
    """Under the old semantics, an edit that makes up for a difference would make a new one."""
    from migrate.project.past import Past

    entries = Past([root], [script] if script else []).entries
    if migrated := [
        path for path, entry in entries.items() if entry.release and entry.edits and path.is_relative_to(root)
    ]:
        raise UserError(f"{migrated[0]} has been migrated, so run it with plain Python, or `torch-migrate undo` first")
