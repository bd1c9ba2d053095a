# mypy: allow-untyped-defs, allow-untyped-calls
"""Make a real GPU's arithmetic comparable, and tell whether it was used."""

import torch


def prepare_gpu():
    """A cuDNN benchmark picks other algorithms from run to run. TF32 is left as the program has it."""
    torch.backends.cudnn.deterministic = True


def gpu_was_used():
    if not getattr(torch.cuda, "_initialized", False):
        return False
    if not hasattr(torch.cuda, "max_memory_allocated"):
        return True
    return any(torch.cuda.max_memory_allocated(device) for device in range(torch.cuda.device_count()))
