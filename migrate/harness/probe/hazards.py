# mypy: allow-untyped-defs, allow-untyped-calls
"""Things that can go wrong on another device or in another run, even when both sides agree here."""

import dis
import linecache
import re
import sys
from traceback import walk_tb

import torch

from .patching import wrap, wrap_builtin

_EMPTY_DIMENSION = re.compile(r"with size 0|of size 0|empty tensor|non-zero size|no elements|numel\(\) == 0")


class Hazards(object):
    def __init__(self, journal):
        self.journal = journal

    def install(self):
        wrap(torch.Tensor, "__setitem__", self._on_assignment)
        wrap_builtin(sys, "excepthook", self._on_uncaught)
        for owner in (torch.Tensor, torch):
            for name, mismatch in (("index_put", _put), ("index_copy", _copy), ("scatter", _scatter)):
                wrap(owner, name, self._checking(mismatch))
                wrap(owner, name + "_", self._checking(mismatch))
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

    def _on_assignment(self, original, tensor, index, value):
        if isinstance(value, torch.Tensor) and value.numel() > 1 and _has_positions(index):
            self._check(_assignment, (tensor, index, value), {})
        return original(tensor, index, value)

    def _checking(self, written):
        def checked(original, *args, **kwargs):
            self._check(written, args, kwargs)
            return original(*args, **kwargs)

        return checked

    def _check(self, written, args, kwargs):
        """Checked before the write, which may well fail today for another reason, such as its dtype."""
        flags = self.journal.flags
        if flags.busy:
            return
        flags.busy = True
        try:
            with torch.no_grad():
                conflict = _has_conflict(*written(*args, **kwargs))
        except (IndexError, RuntimeError, TypeError, ValueError, AttributeError):
            conflict = False  # the real call words a bad argument better
        finally:
            flags.busy = False
        if conflict:
            self.report("duplicate-index", "different values are assigned to one position through duplicate indices")


def _has_positions(index):
    for part in index if isinstance(index, tuple) else (index,):
        if isinstance(part, torch.Tensor):
            if part.dtype not in (torch.bool, torch.uint8) and part.numel() > 1:
                return True
        elif isinstance(part, (list, tuple)) or hasattr(part, "ndim"):
            return True
    return False


def _positions(tensor, select):
    """The flat position of each selected element, at a cost that does not grow with the whole tensor."""
    total = 0
    for dim, size in enumerate(tensor.shape):
        along = torch.arange(size, device=tensor.device).view([-1] + [1] * (tensor.ndim - dim - 1))
        total = total * size + select(along.expand(tensor.shape))
    return total


def _assignment(tensor, index, value):
    return _positions(tensor, lambda grid: grid[index]), value


def _put(input, indices, values, accumulate=False):
    return (None, None) if accumulate else _assignment(input, tuple(indices), values)


def _copy(input, dim, index, source):
    return _assignment(input, (slice(None),) * (dim % input.ndim) + (index,), source)


def _scatter(input, dim, index, src):
    return _positions(input, lambda grid: grid.gather(dim, index)), src[tuple(slice(size) for size in index.shape)]


def _has_conflict(positions, values):
    if positions is None:
        return False
    values = values.reshape(positions.shape) if values.numel() == positions.numel() else values.expand_as(positions)
    positions, order = positions.reshape(-1).sort()
    values = values.reshape(-1).to(order.device)[order]
    both_nan = (values[1:] != values[1:]) & (values[:-1] != values[:-1])
    return bool(((positions[1:] == positions[:-1]) & (values[1:] != values[:-1]) & ~both_nan).any())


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
