"""What autograd saves for `backward`, and what happens when the program writes to it.

Old autograd held the data that a tensor had during `forward`, so assigning `.data` later changed nothing. It
also saved other things than today: `relu` kept its input, so its output could be overwritten. Saved values are
therefore copied before the project overwrites them. Writes through `.data` reach them, as they always did.
"""

import atexit
import itertools
import threading
import weakref
from typing import Any

import torch
from torch import Tensor

from ..tracing.recorder import blame, here, relied
from .era import TRACING
from .tags import native, notes, peek

_clock = itertools.count()
_detach = native.detach
_WRITES = {
    "saved-tensor-write": "a later backward pass needs the tensor that is written here, and raises today",
    "step-before-backward": "a later backward pass needs the weights that this step changes, and raises today",
    "data-swap": "a later backward pass used the values from before this assignment, and uses the new ones today",
}


class _Saved:
    __slots__ = ("__weakref__", "tensor", "time", "version", "writes")

    def __init__(self, tensor: Any) -> None:
        self.tensor, self.version = _detach(tensor), tensor._version
        root = _root(tensor)
        if root.grad_fn is not None:
            earlier = root._old_saved
            root._old_saved = (
                [*(ref for ref in earlier if ref()), weakref.ref(self)] if earlier else [weakref.ref(self)]
            )
        if TRACING:
            self.time, self.writes = next(_clock), (writes_of(tensor), _swaps_of(tensor))

    def unpack(self) -> Any:
        if self.tensor._version != self.version:
            raise RuntimeError(
                "one of the variables needed for gradient computation has been modified by an inplace operation"
            )
        if TRACING:
            for time, visit, difference in [write for log in self.writes for write in log.values()]:
                if time > self.time:
                    visit.relied(difference, _WRITES[difference])
        return self.tensor


def _root(tensor: Tensor) -> Any:
    base = tensor._base
    return tensor if base is None else base


def writes_of(tensor: Tensor) -> dict[int, Any]:
    """The log of writes that today would advance this tensor's version."""
    found = notes(_root(tensor))
    if found.writes is None:
        found.writes = {}
    return found.writes


def _swaps_of(tensor: Tensor) -> dict[int, Any]:
    found = notes(tensor)
    if found.swaps is None:
        found.swaps = {}
    return found.swaps


def log_write(tensor: Tensor, difference: str) -> None:
    if TRACING and (visit := here()):
        log = _swaps_of(tensor) if difference == "data-swap" else writes_of(tensor)
        log[visit.site] = (next(_clock), visit, difference)


def before_write(tensor: Any) -> None:
    root = _root(tensor)
    if root._old_saved:
        for reference in root._old_saved:
            if (saved := reference()) is not None and saved.tensor._version == saved.version:
                saved.tensor = native.clone(saved.tensor)
                saved.version = saved.tensor._version
        root._old_saved = None
    if TRACING:
        log_write(tensor, "saved-tensor-write")
        if (copy := peek(root).copied_by_dropout) and copy[1]() is not None:
            blame(copy[0], "dropout-copy", "idle dropout gave a copy, which is written later; today it gives its input")
        if peek(tensor).is_split_part and torch.is_grad_enabled():
            relied(
                "split-write",
                "one of several views that one call returned is written in place, which autograd refuses today",
            )


def install() -> None:
    hooks = torch.autograd.graph.saved_tensors_hooks(_Saved, _Saved.unpack)
    hooks.__enter__()
    atexit.register(hooks.__exit__)
    thread: Any = threading.Thread
    bootstrap = thread._bootstrap_inner

    def bootstrap_with_hooks(self: threading.Thread) -> None:  # the hooks are per thread
        with hooks:
            bootstrap(self)

    thread._bootstrap_inner = bootstrap_with_hooks
