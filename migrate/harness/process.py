"""Start a program, wait for it within its limits, and leave none of its workers behind."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from migrate.errors import UserError

GRACE_SECONDS = 10.0  # for a process to save its trace once it is told to stop
_POLL_SECONDS = 0.02


class Ending(Enum):
    FINISHED = "finished"
    STEP_LIMIT = "step-limit"
    TIMED_OUT = "timed-out"
    FAILED = "failed"


@dataclass(frozen=True)
class Limits:
    max_steps: int | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if self.max_steps is not None and self.max_steps < 1:
            raise UserError(f"the step limit must be at least 1, not {self.max_steps}")
        if self.timeout is not None and not self.timeout > 0:
            raise UserError(f"the timeout must be a positive number of seconds, not {self.timeout}")


def execute(
    argv: Sequence[str], cwd: Path, environment: Mapping[str, str], folder: Path, timeout: float | None
) -> tuple[Ending, int | None]:
    """Output goes to `stdout` and `stderr` in `folder`. Any process ends the run by creating `step-limit` there."""
    if os.name != "posix":
        raise UserError("running a command in isolation needs Linux or macOS; on Windows, use WSL")
    limit_reached = folder / "step-limit"
    with (folder / "stdout").open("wb") as stdout, (folder / "stderr").open("wb") as stderr:
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise UserError(f"cannot start {argv[0]}: {error.strerror}") from error
    started = time.monotonic()
    try:
        with _exit_on_termination():
            while child.poll() is None and not limit_reached.exists():
                if timeout is not None and time.monotonic() - started > timeout:
                    return Ending.TIMED_OUT, None
                time.sleep(_POLL_SECONDS)
    finally:
        _stop_group(child)
    if limit_reached.exists():
        return Ending.STEP_LIMIT, None
    return Ending.FAILED if child.returncode else Ending.FINISHED, child.returncode


def _stop_group(child: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    try:
        _signal_group(child.pid, signal.SIGTERM)
        while (child.poll() is None or _group_is_alive(child.pid)) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
    finally:
        _signal_group(child.pid, signal.SIGKILL)
        child.wait()


def _signal_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _group_is_alive(group: int) -> bool:
    if not _signal_group(group, 0):
        return False
    if not os.path.isdir("/proc/self"):
        return True
    # In a container nobody may collect dead orphans, and they still count as members.
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            state, _, its_group = status.read_bytes().rpartition(b")")[2].split()[:3]
            if int(its_group) == group and state != b"Z":
                return True
    return False


@contextlib.contextmanager
def _exit_on_termination() -> Iterator[None]:
    """The program has a session of its own, so a signal that ends us must first unwind and stop it."""

    def unwind(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if in_main_thread and signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
