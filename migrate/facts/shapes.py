"""Arithmetic on shapes whose sizes can be unknown."""

import math
from itertools import zip_longest

from migrate.facts.values import Dim, Shape


def numel(shape: Shape | None) -> int | None:
    if shape is None or None in shape:
        return None
    return math.prod(dim for dim in shape if dim is not None)


def axis(shape: Shape | None, dim: object, extra: int = 0) -> int | None:
    """`dim` counted from the front, where it is a constant within the rank (plus `extra`)."""
    if shape is None or not isinstance(dim, int) or not -len(shape) - extra <= dim < len(shape) + extra:
        return None
    return dim % (len(shape) + extra)


def blurred(shape: Shape | None) -> Shape | None:
    """The same rank with no size known."""
    return None if shape is None else (None,) * len(shape)


def resized(shape: Shape | None, dim: object, length: Dim) -> Shape | None:
    at = axis(shape, dim)
    return blurred(shape) if shape is None or at is None else (*shape[:at], length, *shape[at + 1 :])


def without(shape: Shape | None, dim: object) -> Shape | None:
    at = axis(shape, dim)
    if not shape:
        return shape
    return (None,) * (len(shape) - 1) if at is None else shape[:at] + shape[at + 1 :]


def inserted(shape: Shape | None, dim: object, length: Dim) -> Shape | None:
    at = axis(shape, dim, extra=1)
    if shape is None:
        return None
    return (None,) * (len(shape) + 1) if at is None else (*shape[:at], length, *shape[at:])


def _aligned(a: Shape, b: Shape) -> list[tuple[Dim, Dim]]:
    return list(zip_longest(reversed(a), reversed(b), fillvalue=1))[::-1]


def clash(a: Shape | None, b: Shape | None) -> bool:
    """Whether two shapes provably do not broadcast."""
    if a is None or b is None:
        return False
    return any(x != y and x not in (1, None) and y not in (1, None) for x, y in _aligned(a, b))


def broadcast(a: Shape | None, b: Shape | None) -> Shape | None:
    if a is None or b is None:
        return None
    if clash(a, b):
        return a  # 0.3 took operands of the same size and kept the first one's shape
    return tuple(y if x == 1 or (x is None and y != 1) else x for x, y in _aligned(a, b))


def overflows(value: Shape | None, target: Shape | None) -> bool:
    """Whether `value` does not expand to `target`, unless a size that is not known happens to be 1."""
    if value is None or target is None:
        return False
    if len(value) > len(target) or clash(value, target):
        return True
    same_rank = len(value) == len(target)
    return any(y == 1 and x != 1 and not (x is None and same_rank) for x, y in _aligned(value, target))


def viewed(shape: Shape | None, sizes: Shape | None) -> Shape | None:
    """The result of `view(*sizes)`, with -1 worked out where possible."""
    if sizes is None or -1 not in sizes:
        return sizes
    total, rest = numel(shape), numel(tuple(dim for dim in sizes if dim != -1))
    missing = total // rest if total is not None and rest else None
    return tuple(missing if dim == -1 else dim for dim in sizes)


def product(a: Shape | None, b: Shape | None) -> Shape | None:
    """The result of `matmul`."""
    if not a or not b:
        return None
    if len(b) == 1:
        return a[:-1]
    if len(a) == 1:
        return (*b[:-2], b[-1])
    return (*(broadcast(a[:-2], b[:-2]) or ()), a[-2], b[-1])


def spell(shape: Shape | None) -> str:
    """A shape for a message: `[N, 1]`."""
    if shape is None:
        return "of unknown shape"
    letters = iter("NMKLPQRS" * len(shape))
    return "[" + ", ".join(next(letters) if dim is None else str(dim) for dim in shape) + "]"
