"""The stages of the work that is under way, shown on one line if stderr is a terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .progress_line import Line

_owner = os.getpid()
_open: list[Stage] = []


@dataclass(eq=False)
class Stage:
    label: str
    total: int | None
    done: int = 0

    def advance(self) -> None:
        self.done += 1


@contextmanager
def stage(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Gives a function that counts one of `total`. Print only after the outermost stage."""
    current, is_outermost = Stage(label, total), not _open
    _open.append(current)
    try:
        if is_outermost and _may_draw():
            _line().show()
        yield current.advance
    finally:
        if is_outermost and _may_draw():
            _line().stop()
        _open.remove(current)


@contextmanager
def paused() -> Iterator[None]:
    """Clear the line and draw none, so that a person can be asked something."""
    if is_shown := bool(_open) and _may_draw():
        _line().stop()
    yield
    if is_shown:
        _line().show()


def _may_draw() -> bool:
    on_terminal = sys.stderr is not None and sys.stderr.isatty() and os.getenv("TERM") != "dumb"
    return on_terminal and os.getpid() == _owner


@cache
def _line() -> Line:
    """One for the process, so that many short stages in a row add up."""
    from .progress_line import Line

    return Line(_open)
