# mypy: allow-untyped-defs, allow-untyped-calls
"""`--quick`: end each loop over batches or epochs after a few rounds, so that the program reaches its end.

A loop is known by what its rounds do, and so is cut alike on every side.
"""

import ast
import json
import os
import sys
import threading

from . import loops
from .patching import after_import, wrap, wrap_builtin
from .paths import ProjectPaths

ROUNDS = 3
_MOST_ACCUMULATED = 32  # backward passes with no step that count as one round
_SHORT_LIST = 10  # its items are phases or data sets, each with code of its own


class _Depth(threading.local):
    modules = 0


class Quick(object):
    def __init__(self, settings, steps):
        self.steps = steps
        self.cuts_evaluation, self.jumps = "EVALUATION" in settings["cut"], "TO_LAST_ROUND" in settings["cut"]
        self.backward_passes = self.forward_passes = 0
        self._paths, self._log = ProjectPaths(settings["root"]), os.path.join(settings["folder"], "cut")
        self._depth, self._noted = _Depth(), set()

    def install(self):
        if sys.version_info[0] < 3:
            sys.stderr.write("torch-migrate: --quick needs Python 3; use --max-steps\n")
            os._exit(2)
        builtins = sys.modules["builtins"]
        setattr(builtins, loops.HOOK, lambda *about: _Loop(self, *about))
        wrap_builtin(builtins, "compile", self._on_compile)
        after_import("torch", self._watch_torch)

    def counts(self):
        steps = self.steps.taken if self.steps.has_optimiser else self.backward_passes
        return self.forward_passes, self.backward_passes, steps

    def note(self, *cut):
        if cut not in self._noted:
            self._noted.add(cut)
            with open(self._log, "a") as log:
                log.write(json.dumps(cut) + "\n")

    def _on_compile(self, original, source, filename, mode, flags=0, dont_inherit=False, *args, **kwargs):
        path = isinstance(filename, str) and self._paths[filename]
        if path and mode == "exec" and not flags & ast.PyCF_ONLY_AST:
            source = original(source, filename, mode, flags | ast.PyCF_ONLY_AST, True)
            loops.instrument(source, path)
        return original(source, filename, mode, flags, dont_inherit, *args, **kwargs)

    def _watch_torch(self, torch):
        wrap(torch.autograd, "backward", self._on_backward)
        wrap(torch.nn.Module, "__call__", self._on_module_call)
        legacy = sys.modules.get("_torch_migrate.legacy.project")
        if legacy:  # the runtime asks who is calling: let it look past these wrappers
            legacy.owners[self._on_backward.__code__.co_filename] = None

    def _on_backward(self, original, *args, **kwargs):
        self.backward_passes += 1
        return original(*args, **kwargs)

    def _on_module_call(self, original, *args, **kwargs):
        self.forward_passes += not self._depth.modules
        self._depth.modules += 1
        try:
            return original(*args, **kwargs)
        finally:
            self._depth.modules -= 1


class _Loop(object):
    """One execution of a loop statement."""

    def __init__(self, quick, may_evaluate, path, line):
        self.quick, self.may_evaluate, self.place = quick, may_evaluate and quick.cuts_evaluation, (path, line)
        self.rounds, self.has_trained, self.never_breaks = 0.0, False, False
        self.counts = quick.counts()

    def items(self, iterable):
        if type(iterable) is range or (type(iterable) in (list, tuple) and len(iterable) > _SHORT_LIST):
            self.never_breaks = self.quick.jumps
            return self._first_and_last(iterable) if self.quick.jumps else iterable
        if type(iterable) in (list, tuple):
            self.never_breaks = True
        elif type(iterable).__name__ == "DataLoader":
            self.may_evaluate = self.quick.cuts_evaluation
        return iterable

    def is_over(self):
        return not self.never_breaks and self._has_done(ROUNDS)

    def _first_and_last(self, sequence):
        """Programs evaluate and save in their last epoch."""
        for number, item in enumerate(sequence, 1):
            if number < len(sequence) and self._has_done(ROUNDS - 1):
                if self.has_trained:
                    self.quick.note("TO_LAST_ROUND", *self.place)
                yield sequence[-1]
                return
            yield item

    def _has_done(self, rounds):
        earlier, self.counts = self.counts, self.quick.counts()
        if earlier == self.counts:
            return False
        forward, backward, step = (now > then for now, then in zip(self.counts, earlier))
        if backward:
            self.has_trained = True
            self.rounds += 1 if step else 1.0 / _MOST_ACCUMULATED
        elif forward and self.may_evaluate:
            self.rounds += 1
        if self.rounds >= rounds:
            self.quick.note("TRAINING" if self.has_trained else "EVALUATION", *self.place)
        return self.rounds >= rounds
