# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="var-annotated"
"""Carry the default initial weights of torch's layers from the first run to the others.

Only `reset_parameters` is carried: what the program itself initialises or loads is compared as usual.
"""

import os
from collections import Counter

import numpy as np
import torch

from .arrays import fill, to_array
from .patching import wrap, wrap_once


class InitialWeights(object):
    def __init__(self, journal, randomness, folder):
        self.journal, self.randomness, self.folder = journal, randomness, folder
        self._counts = Counter()
        self._resetting = False

    def install(self):
        wrap(torch.nn.Module, "__init__", self._on_new_module)

    def _on_new_module(self, original, *args, **kwargs):
        """Wrapped this late, `reset_parameters` includes the legacy runtime's old defaults."""
        for kind in type(args[0]).__mro__:
            if kind.__module__.startswith("torch.nn.") and "reset_parameters" in vars(kind):
                wrap_once(kind, "reset_parameters", self._on_reset)
        return original(*args, **kwargs)

    def _on_reset(self, original, layer, *args, **kwargs):
        if self._resetting or not self.journal.is_main:
            return original(layer, *args, **kwargs)
        parameters = [
            (self._name(parameter), parameter)
            for parameter in layer._parameters.values()
            if type(parameter) is torch.nn.Parameter and parameter.numel() and not getattr(parameter, "is_meta", False)
        ]
        for name, parameter in parameters:
            self.randomness.name_parameter(parameter, name)
        self._resetting = True
        try:
            result = original(layer, *args, **kwargs)
        finally:
            self._resetting = False
        for name, parameter in parameters:
            self._carry(name, parameter)
            # A port that spells out the old default, as `uniform_(norm.weight)` does, then draws the same values.
            self.randomness.name_parameter(parameter, name)
        return result

    def _name(self, parameter):
        shape = "x".join(str(size) for size in parameter.size())
        self._counts[shape] += 1
        return "%s-%d" % (shape, self._counts[shape])

    def _carry(self, name, parameter):
        path, own = os.path.join(self.folder, name + ".npy"), to_array(parameter)
        if os.path.exists(path):
            carried = np.load(path)
            if not np.allclose(own, carried, rtol=1e-3, atol=1e-6):
                self.journal.fact("other-initial-weights", self.journal.site())
            fill(parameter, carried)
        else:
            np.save(path + ".new.npy", own)
            os.rename(path + ".new.npy", path)
