# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="var-annotated"
"""Find reads of memory that was never written, as in `torch.Tensor(3, 4) + 1`.

While a line that may allocate runs, new memory is filled with a marker. Operations are then watched until the
marker has been overwritten or read. As a float it is almost zero, so both sides go on with the same numbers.
"""

import sys
import threading
import weakref
from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from .patching import wrap

_FLOAT = float.fromhex("0x1.5a5a5ap-60")
_MARKERS = {torch.float32: _FLOAT, torch.float64: _FLOAT, torch.int32: 0x5A5A5A5A, torch.int64: 0x5A5A5A5A}
_ALLOCATE = frozenset("empty empty_like empty_strided new_empty new_empty_strided".split())
_RESIZE = frozenset({"resize_", "resize_as_"})
# These only move values: the question passes on to their result.
_MOVE = frozenset(
    "clone _to_copy copy_ cat stack index index_select gather embedding masked_select repeat where".split()
)
# These do not look at the values of their first argument.
_OVERWRITE = frozenset(
    "fill_ zero_ set_ uniform_ normal_ bernoulli_ random_ exponential_ cauchy_ geometric_ log_normal_ index_put_ "
    "_index_put_impl_ index_fill_ index_copy_ masked_fill_ masked_scatter_ scatter_ put_ fill_diagonal_ "
    "_unsafe_view is_same_size is_pinned".split()
)
_CLEAN_RUNS = 5  # after which a line is trusted
_PATIENCE = 20_000  # operations for which a half-filled buffer is watched


class Uninitialised(TorchDispatchMode):
    def __init__(self, journal, hazards):
        super().__init__()
        self.journal, self.hazards = journal, hazards
        self._allocating = 0
        self._marked = {}  # by the id of a storage: (reference, site)
        self._exported = []
        self._runs, self._guilty = Counter(), set()
        self._patience = 0

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # the default imports the compiler, which takes seconds

    def install(self):
        for name in ("__repr__", "tolist"):
            wrap(torch.Tensor, name, self._on_show)
        wrap(torch.Tensor, "numpy", self._on_export)
        wrap(torch.Tensor, "backward", self._on_backward)

    def on_line(self, path, line):
        if threading.current_thread() is not threading.main_thread() or torch._C._current_graph_task_id() != -1:
            return None  # the stack of modes is per thread, and is put back after a backward pass
        self._runs[path, line] += 1
        if not self._is_on():
            torch._C._push_on_torch_dispatch_stack(self)
        self._allocating += 1
        return self._after_line

    def is_trusted(self, path, line):
        return self._runs[path, line] >= _CLEAN_RUNS and (path, line) not in self._guilty

    def finish(self):
        """NumPy may be handed memory in order to fill it, so only what is still marked much later counts."""
        for tensor, site in self._exported:
            self._check_read(tensor, site)
        self._exported = []

    def _is_on(self):
        depth = torch._C._len_torch_dispatch_stack()
        return any(torch._C._get_dispatch_stack_at(level) is self for level in range(depth))

    def _after_line(self):
        self._allocating -= 1
        self._rest_if_idle()

    def _rest_if_idle(self):
        depth = torch._C._len_torch_dispatch_stack()
        on_top = depth and torch._C._get_dispatch_stack_at(depth - 1) is self
        if on_top and not self._allocating and not self._marked and torch._C._current_graph_task_id() == -1:
            torch._C._pop_torch_dispatch_stack(None)

    def _on_backward(self, original, *args, **kwargs):
        self._rest_if_idle()
        return original(*args, **kwargs)

    def _on_show(self, original, tensor, *args, **kwargs):
        if self._marked and not self.journal.flags.busy:
            self._check_read(tensor, self._site_of(tensor))
        return original(tensor, *args, **kwargs)

    def _on_export(self, original, tensor, *args, **kwargs):
        if (
            self._marked
            and not self.journal.flags.busy
            and (site := self._site_of(tensor))
            and len(self._exported) < 64
        ):
            self._exported.append((tensor, site))
        return original(tensor, *args, **kwargs)

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if self.journal.flags.busy or not (self._marked or self._allocating):
            return func(*args, **kwargs)
        name = func.overloadpacket.__name__
        had_bytes = args[0].untyped_storage().nbytes() if name in _RESIZE else 0
        operands = [
            leaf
            for leaf in tree_leaves([args, {k: v for k, v in kwargs.items() if k != "out"}])
            if isinstance(leaf, torch.Tensor)
        ]
        suspects = [(tensor, site) for tensor in operands if (site := self._site_of(tensor))]
        ignores_values = (
            name in _ALLOCATE | _RESIZE or name.endswith("_like") or name.startswith("new_") or func.is_view
        )
        if not ignores_values and name not in _MOVE and torch.Tag.inplace_view not in func.tags:
            for tensor, site in suspects:
                if not (name in _OVERWRITE and tensor is args[0]):
                    self._check_read(tensor, site)
        result = func(*args, **kwargs)
        if self._allocating and name in _ALLOCATE | _RESIZE:
            self._mark(result, had_bytes)
        elif suspects and not ignores_values and isinstance(result, torch.Tensor):
            self._update(result, suspects[-1][1], name in _MOVE)
        self._patience -= 1
        if self._patience < 0:
            self._marked.clear()
        return result

    def _site_of(self, tensor):
        if tensor.layout is not torch.strided or tensor.is_meta:
            return None
        return self._marked.get(id(tensor.untyped_storage()), (None, None))[1]

    def _mark(self, tensor, had_bytes):
        """Memory that torch's own Python code allocates, as a layer does for its weights, is not the project's."""
        if tensor.layout is torch.strided and not tensor.is_meta and self._is_projects_own():
            fresh = _whole(tensor)[had_bytes // tensor.element_size() :]
            fresh.fill_(_MARKERS.get(tensor.dtype, 0))
            if fresh.numel() and tensor.dtype in _MARKERS:
                self._remember(tensor, self.journal.site())
                self._patience = _PATIENCE

    def _is_projects_own(self):
        frame, project = sys._getframe(), self.journal.project_frame()
        while project is not None and frame is not project and frame.f_back is not None:
            if frame.f_globals.get("__name__", "").startswith("torch."):
                return False
            frame = frame.f_back
        return project is not None

    def _remember(self, tensor, site):
        storage = tensor.untyped_storage()
        key = id(storage)
        self._marked[key] = (weakref.ref(storage, lambda reference: self._marked.pop(key, None)), site)

    def _update(self, result, site, moved):
        if result.layout is torch.strided and (moved or self._site_of(result)):
            if not _holds_marker(_whole(result)):
                self._marked.pop(id(result.untyped_storage()), None)
            elif not self._site_of(result):
                self._remember(result, site)

    def _check_read(self, tensor, site):
        if site and site not in self._guilty:
            with self.journal.looking():
                if _holds_marker(tensor):
                    self._guilty.add(site)
                    reader = self.journal.site()
                    where = f" at {reader[0]}:{reader[1]}" if reader and reader != site else ""
                    message = f"memory is allocated here and read{where} before anything is written to it"
                    self.hazards.report("uninitialised-memory", message, site)


def _whole(tensor):
    return torch.empty(0, dtype=tensor.dtype, device=tensor.device).set_(tensor.untyped_storage())


def _holds_marker(tensor):
    return tensor.dtype in _MARKERS and bool((tensor.detach() == _MARKERS[tensor.dtype]).any())
