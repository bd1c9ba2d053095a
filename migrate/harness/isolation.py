"""One run of the user's command: confinement, the probe, and an environment that points at the copy."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from migrate import legacy
from migrate.errors import UserError
from migrate.harness import probe
from migrate.harness.commands import Command
from migrate.harness.confinement import Launcher, confine
from migrate.harness.limits import Limits
from migrate.harness.outcome import PROBE_PACKAGE, Outcome
from migrate.harness.probe.links import make_private
from migrate.harness.process import execute
from migrate.harness.redirection import redirected_argument, redirected_variables
from migrate.harness.scratch import Scratch
from migrate.harness.watchdog import MARK


def run_isolated(
    command: Command,
    scratch: Scratch,
    runtime: legacy.Settings | Path,
    limits: Limits,
    folder: Path,
    *,
    aliases: Sequence[Path] = (),
    observe: Mapping[str, object] | None = None,
    follow_lines: bool = False,
) -> Outcome:
    """Run on the legacy runtime or on an interpreter, and leave the run's records in `folder`.

    `aliases` are other versions of the project: paths into them lead to the scratch copy as well.
    """
    if os.environ.get(MARK):
        raise UserError("the command calls torch-migrate again, which would never end; leave that test out of it")
    workspace = scratch.workspace
    projects = sorted({scratch.project, *aliases}, key=lambda path: -len(path.parts))
    arguments = [redirected_argument(word, projects, scratch.root) for word in command.arguments]
    if command.script is not None:
        _check_script(command, arguments[0], scratch)
    launcher = confine(workspace, scratch.layer, scratch.project) if limits.is_confined else Launcher()
    settings = {
        "folder": str(folder),
        "workspace": str(workspace.folder),
        "temporary": str(workspace.temporary),
        "root": str(scratch.root),
        "sandbox": str(scratch.sandbox),
        "projects": [str(path) for path in projects],
        "max_steps": limits.max_steps,
        "cut": [kind.name for kind in limits.cut or ()],
        "follow_lines": follow_lines,
        "observe": observe,
    }
    startup = _install_probe(folder, settings)
    if isinstance(runtime, legacy.Settings):
        python, *arguments = legacy.command(runtime, arguments)
    else:
        python = str(runtime)
        if limits.cut and command.script is not None:
            arguments.insert(0, str(startup / PROBE_PACKAGE / "script.py"))
    environment = _environment(command, projects, scratch, launcher.has_layer)
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(startup), environment.get("PYTHONPATH")]))
    if observe:
        environment.setdefault("PYTHONHASHSEED", "0")
        environment["PYTEST_ADDOPTS"] = f"{environment.get('PYTEST_ADDOPTS', '')} --capture=no"
        if observe["device"] != "cuda":
            environment["CUDA_VISIBLE_DEVICES"] = ""
    scratch.mark()
    argv = [python, *command.options, *arguments]
    ending, status = execute(argv, scratch.root, environment, folder, limits.timeout, launcher, workspace)
    return Outcome.read(ending, status, folder, scratch)


def _check_script(command: Command, script: str, scratch: Scratch) -> None:
    path = Path(os.path.normpath(scratch.root / script))
    if not path.is_relative_to(scratch.root):
        raise UserError(f"cannot run `{command.text}`: {command.script} is outside {scratch.project}")
    if not path.is_file():
        raise UserError(f"cannot run `{command.text}`: there is no {command.script} in {scratch.project}")
    # A script that is still a link would import its neighbours from the real project.
    make_private(str(path), str(scratch.sandbox))


def _install_probe(folder: Path, settings: Mapping[str, object]) -> Path:
    """Every Python that starts with this folder on its path loads the probe, with nothing installed."""
    startup = folder / "startup"
    shutil.copytree(Path(probe.__file__).parent, startup / PROBE_PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    (startup / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
    (startup / "sitecustomize.py").write_text(f"from {PROBE_PACKAGE} import startup\n\nstartup.start()\n")
    return startup


def _environment(command: Command, projects: Sequence[Path], scratch: Scratch, has_layer: bool) -> dict[str, str]:
    environment = redirected_variables({**os.environ, **dict(command.variables)}, projects, scratch.root)
    environment.setdefault("MPLBACKEND", "Agg")  # a plot window would wait for ever
    home = Path(environment.get("HOME", ""))
    # Python can then save to `~` and fill its caches there, through the scratch copy's links.
    if not has_layer and home.is_absolute() and not home.is_relative_to(scratch.sandbox):
        if scratch.mirrored(home).is_dir():
            environment["HOME"] = str(scratch.mirrored(home))
    places = {"PWD": str(scratch.root), "TMPDIR": str(scratch.workspace.temporary)}
    return environment | places | {"PYTHONDONTWRITEBYTECODE": "1", "GIT_OPTIONAL_LOCKS": "0"}
