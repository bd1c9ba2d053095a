"""One run of the user's command: a scratch copy, the probe, and an environment that points at the copy."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from migrate import legacy
from migrate.errors import UserError
from migrate.harness import probe
from migrate.harness.commands import Command
from migrate.harness.probe.guard import make_private
from migrate.harness.process import Ending, Limits, execute
from migrate.harness.redirection import redirected_argument, redirected_variables
from migrate.harness.scratch import WORKSPACE_PREFIX, Scratch, workspace_of

PROBE_PACKAGE = "_torch_migrate_probe"  # a name that no project has
_INSIDE = "TORCH_MIGRATE_ISOLATED"
_TAIL_BYTES, _TAIL_LINES = 2**16, 30
_PROBE_FRAME = re.compile(rf'^  File "[^"\n]*/{PROBE_PACKAGE}/.*\n(?:    .*\n)*', re.MULTILINE)


@dataclass(frozen=True)
class Outcome:
    """How a run ended. `status` is `None` if it was stopped. `stderr` is the tail, with the project's own paths."""

    ending: Ending
    status: int | None
    stderr: str


@contextlib.contextmanager
def workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=WORKSPACE_PREFIX, ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def run_isolated(
    command: Command,
    scratch: Scratch,
    runtime: legacy.Settings | Path,
    limits: Limits,
    folder: Path,
    *,
    aliases: Sequence[Path] = (),
    observe: Mapping[str, object] | None = None,
) -> Outcome:
    """Run on the legacy runtime or on an interpreter, and leave the run's records in `folder`.

    `aliases` are other versions of the project: paths into them lead to the scratch copy as well.
    """
    if os.environ.get(_INSIDE):
        raise UserError("the command calls torch-migrate again, which would never end; leave that test out of it")
    projects = sorted({scratch.project, *aliases}, key=lambda path: -len(path.parts))
    arguments = [redirected_argument(word, projects, scratch.root) for word in command.arguments]
    if command.script is not None:
        _check_script(command, arguments[0], scratch)
    if isinstance(runtime, legacy.Settings):
        python, *arguments = legacy.command(runtime, arguments)
    else:
        python = str(runtime)
    settings = {
        "folder": str(folder),
        "workspace": str(workspace_of(scratch.sandbox)),
        "root": str(scratch.root),
        "sandbox": str(scratch.sandbox),
        "projects": [str(path) for path in projects],
        "max_steps": limits.max_steps,
        "observe": observe,
    }
    environment = _environment(command, projects, scratch.root)
    environment["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(_install_probe(folder, settings)), environment.get("PYTHONPATH")])
    )
    if observe:
        environment.setdefault("PYTHONHASHSEED", "0")
        environment["PYTEST_ADDOPTS"] = f"{environment.get('PYTEST_ADDOPTS', '')} --capture=no"
        if observe["device"] != "cuda":
            environment["CUDA_VISIBLE_DEVICES"] = ""
        else:
            environment["NVIDIA_TF32_OVERRIDE"] = "0"
    ending, status = execute([python, *command.options, *arguments], scratch.root, environment, folder, limits.timeout)
    return Outcome(ending, status, scratch.restore_paths(_tail(folder / "stderr")))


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


def _environment(command: Command, projects: Sequence[Path], root: Path) -> dict[str, str]:
    environment = redirected_variables({**os.environ, **dict(command.variables)}, projects, root)
    environment.setdefault("MPLBACKEND", "Agg")  # a plot window would wait for ever
    return environment | {_INSIDE: "1", "PWD": str(root), "PYTHONDONTWRITEBYTECODE": "1", "GIT_OPTIONAL_LOCKS": "0"}


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        text = _PROBE_FRAME.sub("", file.read().decode(errors="replace"))
    return "\n".join(text.rstrip().split("\n")[-_TAIL_LINES:])
