# mypy: allow-untyped-defs, allow-untyped-calls
"""Make a real GPU's arithmetic comparable, and tell whether it was used."""

import torch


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
