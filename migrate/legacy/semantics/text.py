"""How 0.3 printed a tensor. Programs parse this text, and logs are compared by it."""

import itertools
import math
from typing import Any

import torch
from torch import Tensor

from ..runtime.era import V03
from ..runtime.switches import Function, replaces
from ..runtime.tags import kind_of
from ..tracing.recorder import relied

_DIGITS = 4
_MOST_IN_FULL = 1000
_EDGE = 3


@replaces(Tensor, "__repr__", when=V03)
def representation(modern: Function, x: Tensor) -> Any:
    if x.is_sparse or x.ndim == 0:
        return modern(x)
    relied("tensor-text", "tensors print differently today")
    wrapper = "Parameter" if isinstance(x, torch.nn.Parameter) else "Variable"
    heading = f"{wrapper} containing:" if kind_of(x) else ""
    if not x.numel():
        return f"{heading}[{x.type()} with no dimension]\n"
    place = f" (GPU {x.get_device()})" if x.is_cuda else ""
    return f"{heading}\n{_body(x.detach().cpu().double())}[{x.type()} of size {'x'.join(map(str, x.shape))}{place}]\n"


@replaces(torch.nn.Parameter, "__repr__", when=V03)
def parameter_representation(modern: Function, x: Tensor) -> Any:
    return representation(modern, x)


@replaces(Tensor, "__format__", when=V03)
def formatted(modern: Function, x: Tensor, specification: str) -> Any:
    """A format specification was refused; with one element it is the migrated spelling for a scalar."""
    if specification and x.numel() == 1:
        return format(x.item(), specification)
    return modern(x, specification) if specification or x.ndim == 0 else representation(Tensor.__repr__, x)


def _number_format(values: Tensor) -> tuple[str, float]:
    """A format for every element, and a factor that is printed once."""
    sizes = values[values.isfinite()].abs()
    least_width = 2 if sizes.numel() == values.numel() else 3
    ends = (float(sizes.min()), float(sizes.max())) if sizes.numel() else (0.0, 0.0)
    fewest, most = (math.floor(math.log10(end)) + 1 if end else 1 for end in ends)
    scientific = f"{_DIGITS + 7}.{_DIGITS}e"
    if torch.equal(sizes, sizes.ceil()):
        return (scientific if most > _DIGITS + 1 else f"{max(least_width, most + 1)}.0f"), 1
    if most - fewest > _DIGITS:
        return scientific, 1
    if not 0 <= most <= _DIGITS + 1:
        return f"7.{_DIGITS}f", 10.0 ** max(most - 1, -300)
    return f"{max(most, 1) + 6}.{_DIGITS}f", 1


def _body(values: Tensor) -> str:
    specification, scale = _number_format(values)
    indent = " " * ((scale != 1) + (values.ndim > 2))

    def shown(size: int) -> list[int | None]:
        if values.numel() < _MOST_IN_FULL or size <= 2 * _EDGE:
            return list(range(size))
        return [*range(_EDGE), None, *range(size - _EDGE, size)]

    def line(row: list[float]) -> str:
        return " ".join(" ... " if i is None else format(row[i] / scale, specification) for i in shown(len(row)))

    def block(matrix: Tensor) -> str:
        lines = [indent + ("⋮" if i is None else line(matrix[i].tolist())) for i in shown(len(matrix))]
        return ("" if scale == 1 else f"{scale:.5e} *\n") + "\n".join(lines) + "\n"

    if values.ndim <= 2:
        return block(values.reshape(len(values), -1))
    width = max(2, *(len(str(size)) for size in values.shape))
    positions = itertools.product(*([i for i in shown(size) if i is not None] for size in values.shape[:-2]))
    return "\n".join(f"({','.join(f'{i:^{width}}' for i in at)},.,.) = \n{block(values[at])}" for at in positions)
