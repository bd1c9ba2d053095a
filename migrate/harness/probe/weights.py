# mypy: allow-untyped-defs, allow-untyped-calls
"""Give each parameter of torch's layers a stream of draws of its own, which is the same on both sides.

No weight is copied. So the sides start from the same weights just where they draw them from the same distribution.
"""

import re

import torch

from .patching import wrap, wrap_once


class InitialWeights(object):
    def __init__(self, journal, randomness, places):
        self.journal, self.randomness, self.places = journal, randomness, places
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
        if self._resetting:
            return original(layer, *args, **kwargs)
        parameters = [
            (self._name(layer, role, parameter), parameter)
            for role, parameter in layer._parameters.items()
            if type(parameter) is torch.nn.Parameter and parameter.numel() and not getattr(parameter, "is_meta", False)
        ]
        for name, parameter in parameters:
            self.randomness.name_parameter(parameter, name)
        self._resetting = True
        try:
            return original(layer, *args, **kwargs)
        finally:
            self._resetting = False
            # A port that spells out the old default, as `uniform_(norm.weight)` does, then draws the same values.
            for name, parameter in parameters:
                self.randomness.name_parameter(parameter, name)

    def _name(self, layer, role, parameter):
        """A port may give a layer the class for another rank, and drop a dimension of 1 with it."""
        kind = next(each for each in type(layer).__mro__ if each.__module__.startswith("torch.nn."))
        shape = "x".join(str(size) for size in parameter.size() if size > 1)
        key = "%s.%s %s %s" % (re.sub(r"^_|\dd$", "", kind.__name__), role, shape, self._place())
        self.randomness.counts["layer", key] += 1
        return "%s %d" % (key, self.randomness.counts["layer", key])

    def _place(self):
        """The innermost statement under way that both sides have, wherever it stands."""
        frame = self.journal.project_frame()
        while frame is not None:
            place = self.places.get(self.journal.project_path(frame.f_code.co_filename), {}).get(str(frame.f_lineno))
            if place:
                return place
            frame = frame.f_back
        return ""
