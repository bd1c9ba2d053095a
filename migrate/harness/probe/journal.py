# mypy: allow-untyped-defs, allow-untyped-calls
"""Write what the probe sees to disk at once, so that memory stays flat and a killed run loses nothing."""

import contextlib
import errno
import itertools
import json
import os
import struct
import sys
import threading

from .paths import ProjectPaths

_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND


class _Flags(threading.local):
    busy = False  # the probe's own code is running, and must not be observed


class Journal(object):
    """Values and text come from the first process, and from each other once it trains. Facts come from any."""

    def __init__(self, settings, steps):
        self.folder, self.root, self.steps = settings["folder"], settings["root"], steps
        self.flags = _Flags()
        self.sequence = 0
        self.backward_passes = 0  # they number the steps of a program that has no optimiser
        self._lock = threading.RLock()
        self._paths = ProjectPaths(self.root)
        self._facts = set()
        self._files = {name: os.open(os.path.join(self.folder, name), _APPEND) for name in ("values", "text", "facts")}
        self.suffix = ""  # of this process's files
        self._pid = self._claim()

    @property
    def is_main(self):
        """Whether this process is observed."""
        return os.getpid() == self._pid

    @property
    def step(self):
        return self.steps.taken if self.steps.has_optimiser else self.backward_passes

    def adopt(self):
        """Observe this child from now on, under a name that it has in every run."""
        process = sys.modules.get("multiprocessing")
        numbers = (int(os.environ.get("RANK") or 0),) + (process.current_process()._identity if process else ())
        for attempt in itertools.count():  # children that are started by hand can be told apart only by their turn
            self.suffix = "".join("-%06d" % number for number in numbers + (attempt,))
            if self._claim():
                break
        self._pid, self._lock, self.sequence = os.getpid(), threading.RLock(), 0
        for name in ("values", "text"):
            self._files[name] = os.open(os.path.join(self.folder, name + self.suffix), _APPEND)

    @contextlib.contextmanager
    def looking(self):
        """The probe's own work. If it fails the program goes on, but the run can no longer prove anything."""
        was_busy, self.flags.busy = self.flags.busy, True
        try:
            yield
        except Exception as error:
            self.fact("probe-failed", "%s: %s" % (type(error).__name__, str(error)[:200]))
        finally:
            self.flags.busy = was_busy

    def project_path(self, filename):
        """The path within the project, or `None` for a library."""
        return self._paths[filename]

    def project_frame(self):
        frame = sys._getframe(1)
        while frame.f_back is not None and not self.project_path(frame.f_code.co_filename):
            frame = frame.f_back
        return frame if self.project_path(frame.f_code.co_filename) else None

    def site(self):
        frame = self.project_frame()
        return frame and (self.project_path(frame.f_code.co_filename), frame.f_lineno)

    def is_project_calling(self):
        """Whether the nearest caller outside the probe is the project, and not a library."""
        frame, here = sys._getframe(1), os.path.dirname(__file__)
        while frame.f_back is not None and frame.f_code.co_filename.startswith(here):
            frame = frame.f_back
        return self.project_path(frame.f_code.co_filename) is not None

    def values(self, kind, key, label, described, **details):
        """`described` is a list of (header, bytes), as `arrays.describe` makes them."""
        payload = b"".join(data for _, data in described)
        details.update(kind=kind, key=key, label=label, values=[header for header, _ in described])
        with self._lock:
            header = self._stamped(details)
            self._write("values", struct.pack("<II", len(header), len(payload)) + header + payload)

    def text(self, channel, text, **details):
        with self._lock:
            self._write("text", self._stamped(dict(details, channel=channel, text=text)) + b"\n")

    def fact(self, name, value=True):
        line = json.dumps([name, value])
        if line not in self._facts:
            self._facts.add(line)
            self._write("facts", line.encode("ascii") + b"\n")

    def _stamped(self, record):
        self.sequence += 1
        record.update(
            sequence=self.sequence,
            step=self.step,
            site=self.site(),
        )
        return json.dumps(record, separators=(",", ":")).encode("ascii")

    def _write(self, name, data):
        while data:
            data = data[os.write(self._files[name], data) :]

    def _claim(self):
        try:
            os.mkdir(os.path.join(self.folder, "claimed" + self.suffix))
        except OSError as error:
            if error.errno != errno.EEXIST:
                raise
            return None
        return os.getpid()
