"""Merge this process's observations into the trace file, however the process ends."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from ... import trace
from ...errors import UserError
from .. import project

_snapshot: Callable[[], trace.Trace]
_watching = False
_saving = False


def save_at_exit(snapshot: Callable[[], trace.Trace]) -> None:
    global _snapshot
    _snapshot = snapshot
    exit_at_once = os._exit

    def save_and_exit(status: int) -> NoReturn:  # how a forked worker ends
        _save()
        exit_at_once(status)

    os._exit = save_and_exit
    atexit.register(_save)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_forget_watching)
    watch_for_sigterm()
    _forget_watching()


def watch_for_sigterm() -> None:
    """Called again when project code first runs in a process: a DataLoader worker sets its own handler before."""
    global _watching
    if not _watching and threading.current_thread() is threading.main_thread():
        _watching = True
        if signal.getsignal(signal.SIGTERM) in (signal.SIG_DFL, _terminate):
            signal.signal(signal.SIGTERM, _terminate)


def _forget_watching() -> None:
    global _watching
    _watching = False


def _terminate(number: int, frame: object) -> None:
    if _saving:
        return  # the process is ending already
    data = sys.modules.get("torch.utils.data")
    if data and data.get_worker_info():
        os._exit(0)  # as torch's own handler does, or the loader reports a killed worker
    _save()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _save() -> None:
    global _saving
    path, mine = project.settings.trace, _snapshot()
    if path is None or not mine.files:
        return
    _saving = True
    try:
        with _locked(path.parent):
            merged = trace.read(path) if path.exists() else trace.Trace(mine.release)
            merged.update(mine)
            trace.write(merged, path)
    except (OSError, UserError) as error:
        print(f"torch-migrate: cannot write the trace {path}: {error}", file=sys.stderr)
    finally:
        _saving = False


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The folder is locked because the file itself gets replaced."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
