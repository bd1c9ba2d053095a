# mypy: allow-untyped-defs, allow-untyped-calls
"""Run hard-coded CUDA calls on the CPU, or make a GPU's arithmetic comparable."""

import torch

from .patching import wrap
from .randomness import tensor_classes

_KINDS = ("Float", "Double", "Half", "Long", "Int", "Short", "Char", "Byte", "Bool")
_FACTORIES = "tensor as_tensor empty zeros ones full rand randn randint randperm arange range linspace logspace eye"


def prepare_gpu():
    """TF32 keeps 10 bits of a float32, and a cuDNN benchmark picks other algorithms from run to run."""
    for backend in (getattr(getattr(torch.backends, "cuda", None), "matmul", None), torch.backends.cudnn):
        if hasattr(backend, "allow_tf32"):
            backend.allow_tf32 = False  # type: ignore[union-attr]
    torch.backends.cudnn.deterministic = True


def gpu_was_used():
    if not getattr(torch.cuda, "_initialized", False):
        return False
    if not hasattr(torch.cuda, "max_memory_allocated"):
        return True
    return any(torch.cuda.max_memory_allocated(device) for device in range(torch.cuda.device_count()))


class CpuStandIn(object):
    def __init__(self, journal):
        self.journal = journal

    def install(self):
        for owner in tensor_classes() + [torch.nn.Module]:
            wrap(owner, "cuda", self._stay)
            wrap(owner, "pin_memory", self._stay)
            for name in ("to", "type"):
                wrap(owner, name, self._on_move)
            for name in ("new_tensor", "new_empty", "new_zeros", "new_ones", "new_full"):
                wrap(owner, name, self._on_factory)
        for name in _FACTORIES.split():
            wrap(torch, name, self._on_factory)
            wrap(torch, name + "_like", self._on_factory)
        for kind in _KINDS:
            if hasattr(torch, kind + "Tensor"):
                setattr(torch.cuda, kind + "Tensor", getattr(torch, kind + "Tensor"))
        for name in ("set_device", "synchronize", "empty_cache"):
            wrap(torch.cuda, name, self._returning(lambda: None))
        wrap(torch.cuda, "current_device", self._returning(lambda: 0))
        wrap(torch.cuda, "get_device_name", self._returning(lambda: "CPU"))
        wrap(torch.cuda.device, "__enter__", self._returning(lambda: None))
        wrap(torch.cuda.device, "__exit__", self._returning(lambda: False))
        wrap(torch, "set_default_tensor_type", lambda original, kind: original(self._on_cpu(kind)))
        wrap(torch.serialization, "default_restore_location", lambda original, storage, _: original(storage, "cpu"))

    def _returning(self, make):
        def stand_in(original, *args, **kwargs):
            return make() if self.journal.is_project_calling() else original(*args, **kwargs)

        return stand_in

    def _on_cpu(self, value):
        is_device = isinstance(value, getattr(torch, "device", ()))
        if type(value) is int or ((is_device or isinstance(value, str)) and str(value).startswith("cuda")):
            self.journal.fact("cuda-stand-in")
            return "cpu"
        return value.replace("torch.cuda.", "torch.") if isinstance(value, str) else value

    def _stay(self, original, moved, *args, **kwargs):
        removed = sorted({"async", "device_id"} & set(kwargs))
        if removed and hasattr(torch, "compile"):  # today's torch refuses these on a GPU as well
            raise TypeError("cuda() got an unexpected keyword argument %r" % removed[0])
        self.journal.fact("cuda-stand-in")
        return moved

    def _on_move(self, original, moved, *args, **kwargs):
        return self._on_factory(original, moved, *(tuple(map(self._on_cpu, args[:1])) + args[1:]), **kwargs)

    def _on_factory(self, original, *args, **kwargs):
        if "device" in kwargs:
            kwargs["device"] = self._on_cpu(kwargs["device"])
        return original(*args, **kwargs)
