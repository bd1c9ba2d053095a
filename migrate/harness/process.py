"""Start a program, wait for it within its limits, and leave none of its workers behind."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path

from migrate.errors import UserError
from migrate.harness.confinement import Launcher
from migrate.harness.watchdog import MARK, kill_marked
from migrate.harness.workspace import Workspace

GRACE_SECONDS = 10.0  # for a process to save its trace once it is told to stop
_POLL_SECONDS = 0.02


class Ending(Enum):
    FINISHED = "finished"
    STEP_LIMIT = "step-limit"
    TIMED_OUT = "timed-out"
    FAILED = "failed"


def execute(
    argv: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    folder: Path,
    timeout: float | None,
    launcher: Launcher,
    workspace: Workspace,
) -> tuple[Ending, int | None]:
    """Output goes to `stdout` and `stderr` in `folder`. Any process ends the run by creating `step-limit` there."""
    limit_reached = folder / "step-limit"
    with _Terminal() as terminal, (folder / "stdout").open("wb") as stdout, (folder / "stderr").open("wb") as stderr:
        try:
            child = subprocess.Popen(
                [*launcher.prefix, *argv],
                cwd=cwd,
                env={**environment, MARK: str(workspace.temporary)},
                stdin=terminal.stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                preexec_fn=launcher.before_exec,
            )
        except OSError as error:
            raise UserError(f"cannot start {argv[0]}: {error.strerror}") from error
        started = time.monotonic()
        with workspace.watching(child.pid):
            try:
                with _exit_on_termination():
                    while child.poll() is None and not limit_reached.exists():
                        if timeout is not None and time.monotonic() - started > timeout:
                            return Ending.TIMED_OUT, None
                        terminal.end_input()
                        time.sleep(_POLL_SECONDS)
            finally:
                _stop_group(child)
                kill_marked(str(workspace.temporary))
    if limit_reached.exists():
        return Ending.STEP_LIMIT, None
    return Ending.FAILED if child.returncode else Ending.FINISHED, child.returncode


class _Terminal(contextlib.ExitStack):
    """Progress bars of the time ask `stty` for the width of the terminal on stdin, and fail if there is none."""

    def __init__(self) -> None:
        import termios  # Windows has none, and has been refused by now

        super().__init__()
        self._keyboard, self.stdin = os.openpty()
        self.callback(os.close, self._keyboard)
        self.callback(os.close, self.stdin)
        termios.tcsetwinsize(self.stdin, (24, 80))
        os.set_blocking(self._keyboard, False)

    def end_input(self) -> None:
        """Ctrl-D, so that a question gets no answer and does not wait for one."""
        with contextlib.suppress(BlockingIOError):
            os.write(self._keyboard, b"\x04")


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
