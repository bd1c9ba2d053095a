# mypy: allow-untyped-defs, allow-untyped-calls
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
        self.before_step = self.after_step = lambda optimiser: None
        self.before_stop = lambda: None
        self._stepping = threading.local()

    def install(self, torch):
        for name in ("__init__", "__setstate__"):
            wrap(torch.optim.Optimizer, name, self._on_new_optimiser)
        legacy = sys.modules.get("_torch_migrate.legacy.project")
        if legacy:  # the runtime asks who called `step`: let it look past these wrappers
            legacy.owners.update({function.__code__.co_filename: None for function in (wrap, self._on_step)})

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
            self.before_step(optimiser)
            result = original(optimiser, *args, **kwargs)
            self.after_step(optimiser)
            return result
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
