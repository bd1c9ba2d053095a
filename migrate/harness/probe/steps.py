# mypy: allow-untyped-defs, allow-untyped-calls
# ruff: noqa: UP004, UP008, UP024, UP031, UP032, SIM105, SIM115
"""Count optimiser steps, and stop the program at the limit."""

import os
import signal
import sys
import threading

from .patching import wrap, wrap_once


class Steps(object):
    def __init__(self, folder, limit):
        self.folder, self.limit = folder, limit
        self.taken = 0
        self.has_optimiser = False
        self.around = lambda optimiser, step: step()
        self.before_stop = lambda: None
        self._stepping = threading.local()

    def install(self, torch):
        for name in ("__init__", "__setstate__"):
            wrap(torch.optim.Optimizer, name, self._on_new_optimiser)

    def _on_new_optimiser(self, original, optimiser, *args, **kwargs):
        """Wrapped this late, `step` includes the project's own optimisers and the legacy runtime's."""
        result = original(optimiser, *args, **kwargs)
        self.has_optimiser = True
        wrap_once(type(optimiser), "step", self._on_step)
        return result

    def _on_step(self, original, optimiser, *args, **kwargs):
        if getattr(self._stepping, "active", False):  # an optimiser that delegates takes one step
            return original(optimiser, *args, **kwargs)
        if self.taken == self.limit:
            self.stop()  # only now, so that the code after the last allowed step has run
        self._stepping.active = True
        try:
            return self.around(optimiser, lambda: original(optimiser, *args, **kwargs))
        finally:
            self._stepping.active = False
            self.taken += 1

    def stop(self):
        """Exit without unwinding: the program could catch an exception and carry on."""
        self.before_stop()
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except (AttributeError, ValueError, EnvironmentError):
                pass
        try:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the harness answers the file below with one
        except ValueError:
            pass  # not the main thread
        open(os.path.join(self.folder, "step-limit"), "w").close()
        os._exit(0)
