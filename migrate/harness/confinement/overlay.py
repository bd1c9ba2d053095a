"""Give a program a mount namespace in which all it writes lands in a private layer.

Every mount is first made read-only, so a folder that cannot be given a layer is still safe.
"""

import itertools
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

from migrate.harness.confinement.launcher import Launcher, Unavailable
from migrate.harness.workspace import Workspace

_KERNEL = frozenset({"proc", "sys", "dev"})
_SYSTEM = _KERNEL | {"bin", "boot", "efi", "etc", "lib", "lib32", "lib64", "libx32", "run", "sbin", "snap", "usr"}
_SHARED_MEMORY = Path("/dev/shm")
_MOST_CHILDREN = 100  # of a folder that holds other mounts; each costs a few milliseconds


def launcher(workspace: Workspace, layer: Path, project: Path) -> Launcher:
    unshare, mount = shutil.which("unshare"), shutil.which("mount")
    if not (unshare and mount):
        raise Unavailable("it needs `unshare` and `mount` from util-linux")
    mounts = {Path(each.mountpoint): each for each in psutil.disk_partitions(all=True)}
    # What is mounted on demand would arrive writable, or not at all.
    if automatic := [point for point, each in mounts.items() if each.fstype == "autofs" and _top(point) not in _SYSTEM]:
        raise Unavailable(f"{automatic[0]} is mounted on demand")
    writable = [p for p, each in mounts.items() if "rw" in each.opts.split(",") and _top(p) not in _KERNEL]
    script = _Script(mount, workspace, layer, is_root=os.geteuid() == 0)
    script.make_read_only([point for point in writable if os.path.exists(point)])
    for folder in _coverable(Path("/"), list(mounts)):
        script.cover(folder, prepared=[Path.home().resolve(), project])
    script.cover_shared_memory()
    if script.is_root:
        return Launcher([unshare, "--mount", "/bin/sh", script.finished()], has_layer=True)
    as_oneself = [unshare, f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}"]
    return Launcher([unshare, "--map-root-user", "--mount", "/bin/sh", script.finished(), *as_oneself], has_layer=True)


def _top(path: Path) -> str:
    return "".join(path.parts[1:2])


def _coverable(folder: Path, mounts: Sequence[Path]) -> Iterator[Path]:
    """An overlay would hide the mounts below it, so a folder that has some is covered child by child."""
    if _top(folder) in _SYSTEM or not os.access(folder, os.R_OK | os.X_OK):
        return
    if _top(folder) and not any(point != folder and point.is_relative_to(folder) for point in mounts):
        yield folder
        return
    with os.scandir(folder) as entries:
        children = sorted(Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False))
    for child in children[:_MOST_CHILDREN]:
        yield from _coverable(child, mounts)


class _Script:
    """The shell commands that build the namespace. The workspace is reached through descriptors 8 and 9."""

    def __init__(self, mount: str, workspace: Workspace, layer: Path, is_root: bool) -> None:
        self.is_root, self._workspace, self._layer = is_root, workspace, layer
        self._mount = f"{shlex.quote(mount)} --no-mtab --no-canonicalize"
        self._home = Path(tempfile.mkdtemp(prefix="mounts", dir=workspace.folder))
        self._numbers = itertools.count()
        self._lines = ["set -e", "here=$(pwd -P)"]
        for descriptor, folder in zip((8, 9), workspace.writable, strict=True):
            self._lines += [
                f"{self._mount} --bind {_word(folder)} {_word(folder)}",
                f"exec {descriptor}<{_word(folder)}",
            ]

    def make_read_only(self, points: Sequence[Path]) -> None:
        self._lines += [f"{self._mount} -o remount,bind,ro {_word(point)}" for point in points]

    def cover(self, folder: Path, prepared: Sequence[Path]) -> None:
        """A user cannot copy another's folder into the layer, so those on the way to `prepared` are made for it."""
        upper = self._layer / folder.relative_to("/")
        for path in (folder, *(path for path in prepared if path.is_relative_to(folder) and path.is_dir())):
            (self._layer / path.relative_to("/")).mkdir(parents=True, exist_ok=True)
        # Mount options cannot hold every name, so they name a link.
        link, work = self._home / f"upper{next(self._numbers)}", self._home / f"work{next(self._numbers)}"
        link.symlink_to(os.path.relpath(upper, self._home))
        work.mkdir()
        self._overlay(folder, self._reached(link), self._reached(work))

    def cover_shared_memory(self) -> None:
        """DataLoader workers pass their batches through it, so its layer is in memory too. Data sets are kept there."""
        if _SHARED_MEMORY.is_dir() and not _SHARED_MEMORY.is_symlink():
            (self._home / "memory").mkdir()
            memory, size = self._reached(self._home / "memory"), shutil.disk_usage(_SHARED_MEMORY).total
            self._lines += [f"{self._mount} -t tmpfs -o size={size} tmpfs {memory}", f"mkdir {memory}/u {memory}/w"]
            self._overlay(_SHARED_MEMORY, f"{memory}/u", f"{memory}/w")

    def finished(self) -> str:
        for descriptor, folder in zip((8, 9), self._workspace.writable, strict=True):
            self._lines.append(f"{self._mount} --bind /proc/self/fd/{descriptor} {_word(folder)}")
        path = self._home / "enter.sh"
        path.write_bytes(os.fsencode("\n".join([*self._lines, 'cd "$here"', 'exec "$@" 8<&- 9<&-', ""])))
        return str(path)

    def _overlay(self, folder: Path, upper: str, work: str) -> None:
        # Without `volatile`, leaving the namespace waits for the whole disk to be synchronised.
        options = f"lowerdir=.,upperdir={upper},workdir={work},index=off,volatile" + ",userxattr" * (not self.is_root)
        mount = f"{self._mount} -t overlay -o {options} overlay {_word(folder)}"
        self._lines.append(f"(cd {_word(folder)} && {mount}) 2>/dev/null || true")

    def _reached(self, path: Path) -> str:
        return f"/proc/self/fd/8/{path.relative_to(self._workspace.folder)}"


def _word(path: Path) -> str:
    return shlex.quote(str(path))
