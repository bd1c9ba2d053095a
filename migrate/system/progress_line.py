"""Draw the open stages with rich, which is too slow to import for a pipe."""

import os
import sys
import time

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from .progress import Stage

NOTICEABLE_SECONDS = 0.5
MARGIN = 5  # columns for the spinner, and for the ^C that the terminal echoes


class Line(Live):
    def __init__(self, stages: list[Stage]) -> None:
        self._stages, self._began, self._spinner = stages, time.monotonic(), Spinner("line")
        # Not sys.stderr itself: a worker that is forked while rich's thread holds its lock could never flush it.
        stream = os.fdopen(sys.stderr.fileno(), "w", encoding=sys.stderr.encoding, errors="replace", closefd=False)
        super().__init__(
            console=Console(file=stream),
            refresh_per_second=10,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def show(self) -> None:
        self.console.quiet = True  # or it hides the cursor, which would stay hidden after Ctrl-Z or a kill
        self.start()

    def get_renderable(self) -> RenderableType:
        seconds, stages = time.monotonic() - self._began, list(self._stages)
        self.console.quiet = seconds < NOTICEABLE_SECONDS or not _in_foreground()
        counts = [f" {each.done}/{each.total}" for each in stages if each.total]
        end = f"{counts[-1] if counts else ''} ({seconds:.0f} s)"
        label = Text("".join(c if c.isprintable() else "?" for c in ": ".join(each.label for each in stages)))
        label.truncate(max(1, self.console.width - MARGIN - len(end)), overflow="ellipsis")
        self._spinner.update(text=label + end)
        return self._spinner


def _in_foreground() -> bool:
    try:
        return sys.platform == "win32" or os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    except OSError:  # not our controlling terminal, so there is no prompt to draw over
        return True
