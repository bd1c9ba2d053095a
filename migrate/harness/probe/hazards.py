# mypy: allow-untyped-defs, allow-untyped-calls
"""Things that can go wrong on another device or in another run, even when both sides agree here."""

import dis
import re

import torch

from .patching import wrap


class Hazards(object):
    def __init__(self, journal):
        self.journal = journal

    def install(self):
        wrap(torch.Tensor, "__setitem__", self._on_assignment)
        wrap(torch.Tensor, "__getitem__", self._on_index)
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

    def _on_index(self, original, tensor, index):
        try:
            return original(tensor, index)
        except (IndexError, RuntimeError):
            self._check_empty(tensor)
            raise

    def _check_empty(self, tensor):
        frame = self.journal.project_frame()
        if frame is not None and not self.journal.flags.busy and not tensor.numel():
            path = self.journal.project_path(frame.f_code.co_filename)
            message = f"an empty tensor of shape {list(tensor.shape)} is indexed"
            built = _assigned_at(frame, tensor)
            if built is None:
                self.report("empty-index", message)
            else:
                self.report("empty-index", f"{message} on line {frame.f_lineno}; it is built here", (path, built))

    def _on_assignment(self, original, tensor, index, value):
        if isinstance(value, torch.Tensor) and value.numel() > 1 and _has_positions(index):
            self._check(_assignment, (tensor, index, value), {})
        try:
            return original(tensor, index, value)
        except (IndexError, RuntimeError):
            self._check_empty(tensor)
            raise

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
        elif isinstance(part, (list, tuple)) or getattr(part, "ndim", 0):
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


def _assigned_at(frame, tensor):
    """The last line above that assigns a variable which holds `tensor`."""
    names = {name for name, value in frame.f_locals.items() if value is tensor}
    lines = [
        instruction.positions.lineno
        for instruction in dis.get_instructions(frame.f_code)
        if instruction.offset < frame.f_lasti
        and re.match("STORE_(FAST|NAME|GLOBAL|DEREF)", instruction.opname)
        and names & set(instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval])
        and instruction.positions
    ]
    return lines[-1] if lines else None
