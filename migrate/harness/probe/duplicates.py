# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="operator"
"""Find writes of different values to one position. The legacy runtime uses this too."""

import torch

MESSAGE = "different values are assigned to one position through duplicate indices"


def conflicts(name, *args, **kwargs):
    # type: (str, object, object) -> bool
    """For a call of one of `WRITES`. A bad argument is left to the real call, which words it better."""
    try:
        with torch.no_grad():
            return bool(_has_conflict(*WRITES[name](*args, **kwargs)))
    except (IndexError, RuntimeError, TypeError, ValueError, AttributeError):
        return False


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
    if not (isinstance(value, torch.Tensor) and value.numel() > 1 and _has_positions(index)):
        return None, None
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


WRITES = {"__setitem__": _assignment, "index_put": _put, "index_copy": _copy, "scatter": _scatter}
WRITES.update({name + "_": write for name, write in WRITES.items() if name != "__setitem__"})
