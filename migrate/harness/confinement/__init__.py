"""Have the kernel keep a program, with all its children and libraries, from changing the user's files."""

import subprocess
import sys
import tempfile
from pathlib import Path

from migrate.errors import UserError
from migrate.harness.confinement import denial, overlay
from migrate.harness.confinement.launcher import Launcher, Method, Unavailable
from migrate.harness.workspace import Workspace

__all__ = ["Launcher", "confine"]

_CANARY = b"intact"
# Each attempt must miss the real file, and the program's own folder must stay writable.
_TRIAL = """
import os, sys
own, canary = sys.argv[1:]
open(os.path.join(own, "trial"), "w").close()
for attempt in (lambda: open(canary, "w").close(), lambda: os.truncate(canary, 0), lambda: os.unlink(canary)):
    try:
        attempt()
    except OSError:
        pass
"""


def methods() -> dict[str, Method]:
    """The best first."""
    if sys.platform == "darwin":
        return {"sandbox-exec": denial.sandbox_exec}
    return {"a private layer": overlay.launcher, "Landlock": denial.landlock}


def confine(workspace: Workspace, layer: Path, project: Path) -> Launcher:
    """A way to start one program that has just been seen to hold. Writes that it does not deny land in `layer`."""
    reasons = []
    for name, method in methods().items():
        try:
            with tempfile.TemporaryDirectory(dir=workspace.folder) as trial:
                _try_out(method(workspace, Path(trial, "layer"), project), workspace.canary, Path(trial))
            return method(workspace, layer, project)
        except (Unavailable, OSError, subprocess.SubprocessError) as error:
            reasons.append(f"\n  {name}: {error}")
    raise UserError(
        f"nothing was run, since this system cannot keep a program from changing your files:{''.join(reasons)}\n"
        "With --unconfined the command runs in a scratch copy all the same, but what it writes by an absolute path, "
        "through the shell or through a C library can reach your real files."
    )


def _try_out(launcher: Launcher, canary: Path, folder: Path) -> None:
    canary.write_bytes(_CANARY)
    argv = [*launcher.prefix, sys.executable, "-I", "-S", "-c", _TRIAL, str(folder), str(canary)]
    done = subprocess.run(
        argv, cwd=folder, preexec_fn=launcher.before_exec, stdin=subprocess.DEVNULL, capture_output=True, timeout=120
    )
    if done.returncode:
        raise Unavailable(" ".join(done.stderr.decode(errors="replace").split()) or f"exit status {done.returncode}")
    if not canary.exists() or canary.read_bytes() != _CANARY:
        raise Unavailable("a trial write got through")
