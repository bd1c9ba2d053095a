# mypy: allow-untyped-defs, allow-untyped-calls
"""Things that can go wrong on another device or in another run, even when both sides agree here."""

import dis
import linecache
import re
import sys
from functools import partial
from traceback import walk_tb

import torch

from . import duplicates
from .patching import wrap, wrap_builtin

_EMPTY_DIMENSION = re.compile(r"with size 0|of size 0|empty tensor|non-zero size|no elements|numel\(\) == 0")
_CONVOLUTIONS = ("conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d")


class Hazards(object):
    def __init__(self, journal):
        self.journal = journal
        self._has_met_tf32 = False  # one line cures it for the whole program

    def install(self):
        wrap_builtin(sys, "excepthook", self._on_uncaught)
        for owner in (torch.Tensor, torch):
            for name in duplicates.WRITES:
                wrap(owner, name, partial(self._on_write, name))
        for name in _CONVOLUTIONS:
            wrap(torch.nn.functional, name, self._on_cudnn_kernel)
        for name in ("lstm", "gru", "rnn_tanh", "rnn_relu"):
            wrap(torch._VF, name, self._on_cudnn_kernel)
        wrap(torch.nn.Module, "register_parameter", self._on_parameter)

    def report(self, name, message, site=None):
        site = site or self.journal.site()
        if site:
            self.journal.fact("hazard", [name, site, message])

    def _on_parameter(self, original, module, name, param):
        original(module, name, param)
        is_layer = any(
            "reset_parameters" in vars(kind) and kind.__module__.startswith("torch.") for kind in type(module).__mro__
        )
        if is_layer and type(param) is torch.nn.Parameter and name.startswith("weight") and not param.numel():
            shape = list(param.shape)
            self.report(
                "empty-layer", f"{type(module).__name__} is built with no channels or features: its weight is {shape}"
            )

    def _on_uncaught(self, original, kind, error, traceback):
        """`__getitem__` cannot be wrapped instead: tensors would become sequences, which changes `torch.tensor`."""
        entries = [(frame, line) for frame, line in walk_tb(traceback) if self._path(frame)]
        if entries and isinstance(error, (IndexError, RuntimeError)) and _EMPTY_DIMENSION.search(str(error)):
            with self.journal.looking():
                frame, line = entries[-1]
                built = _empty_operand_built_at(frame, line)
                used = f" on line {line}; it is built here" if built else ""
                self.report("empty-index", f"an empty dimension is indexed{used}", (self._path(frame), built or line))
        return original(kind, error, traceback)

    def _path(self, frame):
        return self.journal.project_path(frame.f_code.co_filename)

    def _on_write(self, name, original, *args, **kwargs):
        """Checked before the write, which may well fail today for another reason, such as its dtype."""
        flags = self.journal.flags
        if not flags.busy:
            flags.busy = True
            try:
                conflict = duplicates.conflicts(name, *args, **kwargs)
            finally:
                flags.busy = False
            if conflict:
                self.report("duplicate-index", duplicates.MESSAGE)
        return original(*args, **kwargs)

    def _on_cudnn_kernel(self, original, *args, **kwargs):
        given = args[0] if args else kwargs.get("input")
        if (
            not self._has_met_tf32
            and getattr(given, "is_cuda", False)
            and getattr(given, "dtype", None) == torch.float32
            and _uses_tf32()
        ):
            self._has_met_tf32 = True
            self.report("tf32", "a convolution or a recurrent layer runs on the GPU with TF32 allowed")
        return original(*args, **kwargs)


def _uses_tf32():
    """`allow_tf32` cannot be read once the program has used the newer settings."""
    return torch.backends.cudnn.enabled and "tf32" in (
        torch._C._get_fp32_precision_getter("cuda", kind) for kind in ("conv", "rnn")
    )


def _empty_operand_built_at(frame, line):
    """The last line above that assigns a variable which `line` uses, and which holds an empty tensor."""
    used = set(re.findall(r"\w+", linecache.getline(frame.f_code.co_filename, line)))
    variables = frame.f_locals.items()
    names = {
        name for name, value in variables if name in used and isinstance(value, torch.Tensor) and not value.numel()
    }
    lines = [
        instruction.positions.lineno
        for instruction in dis.get_instructions(frame.f_code)
        if re.match("STORE_(FAST|NAME|GLOBAL|DEREF)", instruction.opname)
        and names & set(instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval])
        and instruction.positions
        and (instruction.positions.lineno or line) < line
    ]
    return lines[-1] if lines else None
