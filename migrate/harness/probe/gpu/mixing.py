# mypy: allow-untyped-defs, allow-untyped-calls
"""Today's rules for mixing devices, applied to every kernel. The results of one that ran on the GPU are there too."""

import sys
import threading

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from ..patching import wrap
from .kernels import ON_THE_GPU

_untyped_storage, _values = torch._C.TensorBase.untyped_storage, torch._C.TensorBase._values
# The result is where the first operand is, and the others may be anywhere.
_TRANSFERS = frozenset({"copy_", "copy", "_foreach_copy_", "is_same_size", "is_set_to", "resize_as_"})
_INDEXING = frozenset({"index", "_unsafe_index", "index_put", "index_put_", "_index_put_impl_"})
# The last operand is read as a number, wherever it is.
_FILLS = frozenset({"fill_", "fill", "masked_fill_", "masked_fill", "index_fill_", "index_fill"})


def storage_of(tensor):
    try:
        return _untyped_storage(tensor)
    except (RuntimeError, ValueError):  # it has none of its own
        return _untyped_storage(_values(tensor)) if tensor.is_sparse else None


def install():
    for name, default in (("_on_gpu", False), ("_made_in", None)):
        setattr(torch.UntypedStorage, name, default)
    torch._C._push_on_torch_dispatch_stack(Rules())
    wrap(threading.Thread, "_bootstrap_inner", _in_new_thread)


def _in_new_thread(original, thread):
    torch._C._push_on_torch_dispatch_stack(Rules())
    try:
        original(thread)
    finally:
        torch._C._pop_torch_dispatch_stack(None)


class Rules(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls):
        return False  # the default imports the compiler, which takes seconds

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op is _PACK:
            return _pack(*args)
        on_gpu, on_cpu = [], []  # type: ignore[var-annotated]
        _sort(args, on_gpu, on_cpu)
        if kwargs:
            _sort(kwargs.values(), on_gpu, on_cpu)
        runs_on_gpu = _settle(op, args, on_cpu) if on_gpu and on_cpu else on_gpu
        kernel = ON_THE_GPU.get(op, op._op) if runs_on_gpu else op._op
        result = kernel(*args, **kwargs) if kwargs else kernel(*args)
        if runs_on_gpu:
            _mark(result, "_on_gpu", True)
        elif not on_gpu and (not on_cpu or _is_temporary(on_cpu[0])) and op is not _FROM_PYTHON:
            _mark(result, "_made_in", _call())
        return result


_PACK, _FROM_PYTHON = torch.ops.aten._pack_padded_sequence.default, torch.ops.aten.lift_fresh.default


def _pack(padded, lengths, batch_first):
    """Lengths and batch sizes are always on the CPU."""
    if storage_of(lengths)._on_gpu:
        raise RuntimeError("'lengths' argument should be a 1D CPU int64 tensor, but got 1D cuda:0 Long tensor")
    packed = _PACK(padded, lengths, batch_first)
    _mark(packed[0], "_on_gpu", storage_of(padded)._on_gpu)
    return packed


def _sort(values, on_gpu, on_cpu):
    for value in values:
        if isinstance(value, Tensor):
            if (storage := storage_of(value)) is not None:
                (on_gpu if storage._on_gpu else on_cpu).append(value)
        elif type(value) is list and value and type(value[0]) is not int:
            _sort(value, on_gpu, on_cpu)


def _mark(result, name, value):
    if isinstance(result, Tensor):
        if (storage := storage_of(result)) is not None:
            setattr(storage, name, value)
    elif isinstance(result, (tuple, list)):
        for item in result:
            _mark(item, name, value)


def _call():
    """Identifies the call from Python that is running. One call may start many kernels."""
    frame = sys._getframe(1)
    while frame.f_back and (frame.f_globals is globals() or frame.f_code.co_name == "__torch_dispatch__"):
        frame = frame.f_back
        if frame.f_back and frame.f_globals.get("__name__") == "torch._ops":  # from another dispatch mode
            frame = frame.f_back
    return id(frame), id(frame.f_code), frame.f_lasti


def _is_temporary(tensor):
    """C++ makes its working tensors on the device of its operands, which it takes for the CPU."""
    made_in = storage_of(tensor)._made_in
    return made_in is not None and made_in == _call()


def _settle(op, args, on_cpu):
    """Whether a kernel with operands on both devices runs on the GPU. It raises if it does not run at all."""
    name = op.overloadpacket.__name__
    _mark([tensor for tensor in on_cpu if _is_temporary(tensor)], "_on_gpu", True)
    on_cpu = [tensor for tensor in on_cpu if not storage_of(tensor)._on_gpu]
    first_on_cpu = any(tensor is args[0] for tensor in on_cpu)
    if name in _TRANSFERS:
        return not first_on_cpu
    if not on_cpu or torch._C._current_graph_task_id() != -1:  # autograd moves gradients where we cannot see it
        return True
    if name in _INDEXING:
        indices = [index for index in args[1] if index is not None]
        if first_on_cpu and any(storage_of(index)._on_gpu for index in indices):
            raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor (cpu)")
        if len(args) < 3 or not args[2].dim() or storage_of(args[2])._on_gpu != first_on_cpu:
            return not first_on_cpu
    elif name in _FILLS and all(_agree(args[0], operand) for operand in args[1:-1]):
        return not first_on_cpu
    elif not any(tensor.dim() for tensor in on_cpu) and not (first_on_cpu and name.endswith("_")):
        return True  # a 0-dim tensor on the CPU counts as a number
    raise RuntimeError(
        f"Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu! (in {name})"
    )


def _agree(tensor, operand):
    return not isinstance(operand, Tensor) or storage_of(tensor)._on_gpu == storage_of(operand)._on_gpu
