# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="var-annotated"
"""Note on which side of its kink each ReLU, maximum or absolute value fell.

Rounding can tip one over. The output then hardly changes, and the gradient does.
"""

import functools
import threading
import zlib

import numpy as np
import torch

from .arrays import data_of, is_tensor, to_array
from .gpu.types import tensor_classes
from .patching import wrap


def _positive(original, args, kwargs, result):
    return to_array(result) > 0


def _at_a_bound(original, args, kwargs, result):
    values = to_array(result)
    return (values == values.min()) | (values == values.max())


def _sign_of_input(original, args, kwargs, result):
    return to_array(args[0]) > 0


def _order_of_inputs(original, args, kwargs, result):
    return to_array(args[0]) > to_array(args[1])


def _winners(original, args, kwargs, result):
    if isinstance(result, tuple):
        return to_array(result[1])
    return to_array(args[0]) == to_array(result)


def _pooled_places(original, args, kwargs, result):
    if not isinstance(result, tuple):
        plain = torch.autograd.Variable(data_of(args[0]))
        result = original(plain, *args[1:6], **dict(kwargs, return_indices=True))
    return to_array(result[1])


_CHOICES = (
    ("relu relu_ threshold leaky_relu prelu", _positive),
    ("relu6 hardtanh clamp", _at_a_bound),
    ("abs", _sign_of_input),
    ("l1_loss", _order_of_inputs),
    ("max min", _winners),
    ("max_pool1d max_pool2d max_pool3d", _pooled_places),
)


class _Calls(threading.local):
    is_inside = False


class Kinks(object):
    def __init__(self, journal):
        self.journal, self._calls, self._seen = journal, _Calls(), {}

    def install(self):
        self.journal.fact("kinks")
        for owner in [torch, torch.nn.functional] + tensor_classes():
            for names, choices in _CHOICES:
                for name in names.split():
                    wrap(owner, name, functools.partial(self._on_call, choices))

    def take(self):
        """Since last asked. By kind and size: how many calls there were, and a checksum of their choices."""
        seen, self._seen = self._seen, {}
        return seen

    def _on_call(self, choices, original, *args, **kwargs):
        if self._calls.is_inside or self.journal.flags.busy:
            return original(*args, **kwargs)
        self._calls.is_inside = True
        try:
            result = original(*args, **kwargs)
            output = result[0] if isinstance(result, tuple) else result
            if args and is_tensor(output) and getattr(output, "requires_grad", False) and output.numel():
                with self.journal.looking():
                    self._note(choices, original, args, kwargs, result)
            return result
        finally:
            self._calls.is_inside = False

    def _note(self, choices, *call):
        try:
            chosen = np.ascontiguousarray(choices(*call))
        except (IndexError, ValueError):  # an operand came by name, or matched only by its number of elements
            return
        key = "%s %d" % (choices.__name__, chosen.size)
        count, checksum = self._seen.get(key, (0, 0))
        self._seen[key] = (count + 1, checksum + (zlib.crc32(chosen.tobytes()) & 0xFFFFFFFF))
