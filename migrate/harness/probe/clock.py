# mypy: allow-untyped-defs, allow-untyped-calls
"""Notice when the program reads a clock and, on request, give it one that is the same in every run."""

import time

from .patching import wrap_builtin

_START, _TICK = 1.6e9, 0.0137


class Clock(object):
    """Libraries keep the real clock: their timeouts must go on working."""

    def __init__(self, journal, steady):
        self.journal, self.steady = journal, steady
        self.was_read = False
        self._now = _START

    def install(self):
        for name in ("time", "perf_counter", "monotonic", "process_time", "clock"):
            wrap_builtin(time, name, self._on_read)
            wrap_builtin(time, name + "_ns", self._on_read)
        wrap_builtin(time, "sleep", self._on_sleep)

    def _on_read(self, original):
        if not self.journal.is_project_calling():
            return original()
        self.was_read = True
        self.journal.fact("clock")
        if not self.steady:
            return original()
        self._now += _TICK
        return int(self._now * 1e9) if original.__name__.endswith("_ns") else self._now

    def _on_sleep(self, original, seconds):
        original(seconds)
        if self.journal.is_project_calling():
            self._now += seconds
