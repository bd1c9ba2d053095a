# mypy: allow-untyped-defs, allow-untyped-calls
"""Observe what the program prints and logs, with the line that did it."""

import logging
import os
import sys

from .patching import wrap


class Output(object):
    def __init__(self, journal, clock):
        self.journal, self.clock = journal, clock
        self._logging = False
        self._spelling = 0  # how deep in the `repr` of a model

    def install(self):
        sys.stdout = _Stream(sys.stdout, self._on_stdout)
        sys.stderr = _Stream(sys.stderr, self._on_stderr)
        wrap(logging.Logger, "handle", self._on_log)
        wrap(logging.FileHandler, "emit", self._on_log_file)

    def watch_torch(self, torch):
        wrap(torch.nn.Module, "__repr__", self._on_module_repr)

    def _record(self, channel, text):
        if isinstance(text, bytes):
            text = text.decode("utf-8", "replace")
        self.journal.text(channel, text, after_clock=self.clock.was_read, readings=self.clock.readings)
        if text.endswith("\n"):
            self.clock.was_read = False

    def _on_stdout(self, stream, text):
        """What is recorded does not reach the real stream, which then holds only what C code and children wrote."""
        if not self.journal.is_main:
            return stream.write(text)
        if not self._logging:
            self._record("stdout", text)
        return len(text)

    def _on_stderr(self, stream, text):
        """Warnings, tracebacks and progress bars come from libraries, and are not results."""
        if self.journal.is_main and not self._logging and self.journal.is_project_calling():
            self._record("log", text)
        return stream.write(text)

    def _on_log(self, original, logger, record):
        if not self.journal.is_main or self._logging:
            return original(logger, record)
        if self.journal.project_path(record.pathname):
            try:
                self._record("log", record.getMessage() + "\n")
            except (TypeError, ValueError):
                pass  # `logging` reports a bad format string itself, and carries on
        self._logging = True  # the handlers add times and line numbers
        try:
            return original(logger, record)
        finally:
            self._logging = False

    def _on_log_file(self, original, handler, record):
        self.journal.fact("log-file", os.path.relpath(handler.baseFilename, self.journal.root))
        return original(handler, record)

    def _on_module_repr(self, original, module):
        """How a model is spelled is torch's business, and changes with a port's added defaults."""
        self._spelling += 1
        try:
            text = original(module)
        finally:
            self._spelling -= 1
        if self.journal.is_main and not self._spelling:
            self.journal.text("model", text)
        return text


class _Stream(object):
    def __init__(self, stream, on_write):
        self._stream, self._on_write = stream, on_write

    def write(self, text):
        if not isinstance(text, (str, type(b"".decode()))):
            return self._stream.write(text)  # raises the usual error
        return self._on_write(self._stream, text)

    def writelines(self, lines):
        for line in lines:
            self.write(line)

    def __getattr__(self, name):
        return getattr(self._stream, name)
