# mypy: allow-untyped-defs, allow-untyped-calls
"""Give the program a clock that is the same in every run, so that the durations it prints are too."""

import ctypes
import gc
import itertools
import os
import time

from .patching import after_import, wrap_builtin

_BETWEEN_PROCESSES = 1000.0  # seconds, so that scripts which run in turn do not name their folders alike


class Clock(object):
    """Each reading moves it on by `tick`; with no tick it is the real one. Libraries keep that, for their timeouts."""

    def __init__(self, journal, start, tick):
        self.journal, self.start, self.tick = journal, start, tick
        self.was_read = False  # by anyone
        self.readings = 0  # by the project
        self._now = None

    def install(self):
        for name in ("time", "perf_counter", "monotonic", "process_time", "clock"):
            wrap_builtin(time, name, self._on_read)
            wrap_builtin(time, name + "_ns", self._on_read)
        for name in ("localtime", "gmtime", "ctime"):
            wrap_builtin(time, name, self._on_calendar)
        wrap_builtin(time, "strftime", self._on_strftime)
        wrap_builtin(time, "asctime", self._on_asctime)
        wrap_builtin(time, "sleep", self._on_sleep)
        after_import("datetime", self._watch_datetime)

    def _read(self):
        """The simulated time, or `None` if the caller gets the real one."""
        self.was_read = True
        if not self.journal.is_project_calling():
            return None
        self.journal.fact("clock")
        self.readings += 1
        if self.tick is None:
            return None
        self._now = self._first_time() if self._now is None else self._now + self.tick
        return self._now

    def _first_time(self):
        for number in itertools.count():
            claim = os.path.join(self.journal.folder, "clock%d" % number)
            try:
                os.mkdir(claim)
            except OSError:
                if os.path.isdir(claim):
                    continue
                raise
            return self.start + number * _BETWEEN_PROCESSES

    def _on_read(self, original):
        now = self._read()
        if now is None:
            return original()
        return int(now * 1e9) if original.__name__.endswith("_ns") else now

    def _on_calendar(self, original, seconds=None):
        return original(self._read() if seconds is None else seconds)

    def _on_strftime(self, original, layout, *moment):
        return original(layout, *(moment or [time.localtime()]))

    def _on_asctime(self, original, *moment):
        return original(*(moment or [time.localtime()]))

    def _on_sleep(self, original, seconds):
        original(seconds)
        if self._now is not None and self.journal.is_project_calling():
            self._now += seconds

    def _watch_datetime(self, module):
        """The class is written in C. A subclass in its place would change pickles and `isinstance`."""
        methods = gc.get_referents(vars(module.datetime))[0]
        real_now, real_utcnow = methods["now"], methods["utcnow"]

        def now(cls, tz=None):
            seconds = self._read()
            return real_now.__get__(None, cls)(tz) if seconds is None else cls.fromtimestamp(seconds, tz)

        def utcnow(cls):
            seconds = self._read()
            return real_utcnow.__get__(None, cls)() if seconds is None else cls.utcfromtimestamp(seconds)

        methods.update(now=classmethod(now), utcnow=classmethod(utcnow))
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(module.datetime))
