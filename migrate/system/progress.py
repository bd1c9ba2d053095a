"""One self-erasing line on a terminal's stderr, for work that takes long enough to be noticed.

A timer signal redraws it, where a thread would be usual. The signal also arrives while we wait for a child, a fork
inherits no timer, and there is no lock. Windows has no such timer, and shows no line.
"""

import os
import signal
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

NOTICEABLE_SECONDS = 0.5
TICK_SECONDS = 0.1
SPINNER = "|/-\\"
ERASE_TO_END = "\x1b[K"
MARGIN = 3  # columns; the line must not wrap, even with the ^C that the terminal echoes

_owner = os.getpid()
_began: float | None = None  # the first stage, so that many short ones in a row add up
_open: list["_Stage"] = []
_drawn = False


class _Stage:
    def __init__(self, label: str, total: int | None) -> None:
        self.label, self.total, self.done = label, total, 0

    def advance(self) -> None:
        self.done += 1


@contextmanager
def stage(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Gives a function that counts one of `total`. Open the outermost stage in the main thread, and print after it."""
    current = _Stage(label, total)
    starts_the_line = not _open and _may_draw()
    _open.append(current)
    try:
        if starts_the_line:
            _start_timer()
        yield current.advance
    finally:
        _open.remove(current)
        if starts_the_line and os.getpid() == _owner:
            signal.setitimer(signal.ITIMER_REAL, 0)
            if _drawn:
                _show("")


@contextmanager
def paused() -> Iterator[None]:
    """Clear the line and draw none, so that a person can be asked something."""
    stages, _open[:] = list(_open), []
    try:
        if _drawn:
            _show("")
        yield
    finally:
        _open[:] = stages


def _may_draw() -> bool:
    on_terminal = sys.stderr is not None and sys.stderr.isatty() and os.getenv("TERM") != "dumb"
    return on_terminal and os.name == "posix" and os.getpid() == _owner


def _start_timer() -> None:
    global _began
    now = time.monotonic()
    _began = _began or now
    signal.signal(signal.SIGALRM, _tick)  # for good: by default, a tick that came late would end the process
    signal.setitimer(signal.ITIMER_REAL, max(_began + NOTICEABLE_SECONDS - now, TICK_SECONDS / 10), TICK_SECONDS)


def _tick(number: int, frame: object) -> None:
    # This interrupts any code at any depth, and must not raise into it.
    try:
        if _open and _in_foreground():
            _show(_line(os.get_terminal_size(sys.stderr.fileno()).columns or 80))
    except (OSError, RecursionError):
        pass


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    except OSError:  # not our controlling terminal, so there is no prompt to draw over
        return True


def _line(columns: int) -> str:
    seconds = time.monotonic() - (_began or 0)
    counts = [f" {each.done}/{each.total}" for each in _open if each.total]
    start = SPINNER[int(seconds / TICK_SECONDS) % len(SPINNER)] + " "
    end = f"{counts[-1] if counts else ''} ({seconds:.0f} s)"
    label = "".join(c if c.isprintable() else "?" for c in ": ".join(each.label for each in _open)[: columns + 1])
    # Encoded first, since the terminal may have no such characters.
    label = label.encode(sys.stderr.encoding, "replace").decode(sys.stderr.encoding)
    return cut(start + cut(label, columns - MARGIN - len(start + end)) + end, columns - MARGIN)


def cut(text: str, columns: int) -> str:
    """At most `columns` wide on a terminal, with dots where something is left out."""
    used, kept = 0, 0
    for character in text:
        used += 1 + (unicodedata.east_asian_width(character) in "WF")
        if used > columns:
            return text[:kept] + "." * min(3, columns)
        kept += used <= columns - 3
    return text


def _show(line: str) -> None:
    global _drawn
    _drawn = bool(line)
    with suppress(OSError):  # past the buffer, whose lock the interrupted code may hold
        os.write(sys.stderr.fileno(), f"\r{line}{ERASE_TO_END}".encode(sys.stderr.encoding))
