"""Deny every write outside the workspace."""

import ctypes
import os
import sys
from pathlib import Path

from migrate.harness.confinement.launcher import Launcher, Unavailable
from migrate.harness.workspace import Workspace

_ABI_WITH_TRUNCATE = 3
_SEATBELT = """
(version 1)
(allow default)
(deny file-write*)
(allow file-write* (subpath (param "FOLDER")) (subpath (param "TEMPORARY")) (subpath "/dev"))
"""


def landlock(workspace: Workspace, layer: Path, project: Path) -> Launcher:
    if sys.platform != "linux":
        raise Unavailable("it is part of Linux")
    if project.is_relative_to("/dev"):
        raise Unavailable(f"it has to leave /dev open, and the project is at {project}")
    from landlock import FSAccess, Ruleset, landlock_abi_version

    ctypes.set_errno(0)  # the library takes any old value for a failure
    if landlock_abi_version() < _ABI_WITH_TRUNCATE:
        raise Unavailable("it needs Linux 6.2 or later")
    harmless = FSAccess.EXECUTE | FSAccess.READ_FILE | FSAccess.READ_DIR | FSAccess.IOCTL_DEV

    def restrict() -> None:
        ctypes.set_errno(0)
        rules = Ruleset(FSAccess.all() & ~harmless)
        rules.allow(*workspace.writable)
        # DataLoader workers share tensors through /dev/shm. CUDA opens its devices, and names its threads in /proc.
        rules.allow(*filter(os.path.isdir, ["/dev/shm"]))
        rules.allow(*filter(os.path.isdir, ["/dev", "/proc"]), rules=FSAccess.WRITE_FILE | FSAccess.TRUNCATE)
        rules.apply()

    return Launcher(before_exec=restrict)


def sandbox_exec(workspace: Workspace, layer: Path, project: Path) -> Launcher:
    paths = ["-D", f"FOLDER={workspace.folder}", "-D", f"TEMPORARY={workspace.temporary}"]
    return Launcher(["/usr/bin/sandbox-exec", *paths, "-p", _SEATBELT])
