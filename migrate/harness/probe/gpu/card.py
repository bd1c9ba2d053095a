# mypy: allow-untyped-defs, allow-untyped-calls
"""Where tensors are. A *place* is true for the GPU, false for the CPU, and `None` for no choice."""

import os
import sys

import torch

_TORCH = os.path.dirname(torch.__file__) + os.sep
_HERE = os.path.dirname(__file__)
_WRAPPERS = (_HERE + os.sep, os.path.join(os.path.dirname(_HERE), "patching.py"))
# These only pass on where a tensor is, and start no kernel because of it.
_TOLD = tuple(_TORCH + name for name in ("_tensor_str.py", "nn/utils/rnn.py", "nn/parallel/data_parallel.py"))
# What the rest of torch is told: a device that keeps it on its CPU paths, and that is known when handed back.
DISGUISE = "cpu:1"


def is_deceived(frame):
    """Whether the caller is torch itself, which must not reach for a driver."""
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_WRAPPERS):
        frame = frame.f_back
    filename = frame.f_code.co_filename
    return filename.startswith(_TORCH) and not filename.startswith(_TOLD)


def torch_is_calling():
    return is_deceived(sys._getframe(1))


class Card(object):
    """No GPU: whatever is sent there stays on the CPU as it is."""

    exists = False
    name = "CPU"

    def __init__(self, on_use):
        self.on_use = on_use
        self.is_default = False  # new tensors go to the GPU

    def install(self):
        pass

    def ask(self):
        """The place of something that is sent to the GPU."""
        self.on_use()
        return self.exists

    def place(self, device):
        if type(device) is int:
            return self.ask()
        if isinstance(device, (str, getattr(torch, "device", str))):
            name = str(device)
            if name.startswith("cuda"):
                return self.ask()
            if name.startswith("cpu"):
                return self.exists and name == DISGUISE
        return None

    def holds(self, value):
        """Whether a tensor or a storage is on the GPU."""
        return False

    def put(self, fresh, place):
        """Say where a tensor or a storage is, whose memory nothing else uses."""
        return fresh

    def moved(self, value, place):
        """The tensor or storage itself if it is there already, or else a copy."""
        return value

    def set_default(self, place):
        self.is_default = place
