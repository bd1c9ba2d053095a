"""Views, joins and splits."""

from typing import Any

import torch
from torch import Tensor

from ..runtime.era import TRACING, V03
from ..runtime.operations import rule
from ..runtime.switches import Function
from ..runtime.tags import is_mask, kind_of, note_today, notes, peek, requires_grad
from ..tracing.recorder import blame, here, relied
from .reductions import as_number


@rule("squeeze", when=V03)
def squeeze_to_scalar(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """The last dimension was never removed.

    Without `dim` the cure is here. With it, `as_old` puts the dimension back, and notes a scalar.
    """
    result = modern(x, *args, **kwargs)
    if result.ndim or args or kwargs or peek(x).today.scalar:
        return result
    relied("squeeze-to-scalar", "squeeze left one dimension, and leaves none today")
    return note_today(result.unsqueeze(0), mask=is_mask(x))


@rule("squeeze_", when=V03)
def squeeze_to_scalar_in_place(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    if modern(x, *args, **kwargs).ndim == 0:
        relied("squeeze-to-scalar", "squeeze_ left one dimension, and leaves none today")
        x.unsqueeze_(0)
    return x


@rule("view")
def noncontiguous_view(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """Gradients and the results of libraries keep today's strides, though they used to be contiguous."""
    try:
        return modern(x, *args, **kwargs)
    except RuntimeError as error:
        if "view size is not compatible" not in str(error):
            raise
    if peek(x).made_contiguous:
        blame(
            peek(x).made_contiguous_at,
            "contiguous-in-place",
            "contiguous() changed the Variable itself, and only returns a copy today",
        )
    relied("noncontiguous-view", "this tensor is no longer contiguous, so view raises; use reshape")
    return modern(x.contiguous(), *args, **kwargs)


rule("view_as")(noncontiguous_view)


@rule("contiguous", when=V03)
def contiguous_in_place(modern: Function, x: Tensor, **kwargs: Any) -> Any:
    """A Variable became contiguous even if the result was dropped. `noncontiguous_view` honours that."""
    result = modern(x, **kwargs)
    if result is not x and kind_of(x):
        notes(x).made_contiguous, notes(x).made_contiguous_at = True, here()
    return result


@rule("is_contiguous", when=V03)
def was_made_contiguous(modern: Function, x: Tensor, **kwargs: Any) -> Any:
    return peek(x).made_contiguous or modern(x, **kwargs)


@rule("t", when=V03)
def transpose_of_any_rank(modern: Function, x: Tensor) -> Any:
    if x.ndim <= 2 or not kind_of(x):
        return modern(x)
    relied(
        "changed-arguments",
        "t() swapped the first two dimensions of any Variable, and raises today; use transpose(0, 1)",
    )
    return x.transpose(0, 1)


@rule("cat", "stack")
def cat_iterable(modern: Function, tensors: Any, *args: Any, **kwargs: Any) -> Any:
    if isinstance(tensors, list | tuple) or not V03:
        return modern(tensors, *args, **kwargs)
    relied("cat-iterable", "any iterable of tensors could be joined, and it must be a list or a tuple today")
    pieces = list(tensors)
    result = modern(pieces, *args, **kwargs)
    result._old_kind = max(map(kind_of, pieces))
    return result


@rule("index_add_", "index_copy_", "index_add", "index_copy")
def slices_of_another_shape(modern: Function, x: Tensor, dim: int, index: Tensor, source: Tensor, **kwargs: Any) -> Any:
    """Only the number of elements in each slice was compared."""
    shape = list(x.shape) or [1]
    shape[dim] = index.numel()
    if source.ndim and list(source.shape) != shape and source.numel() == torch.Size(shape).numel():
        relied("assignment-shape", "the slices matched only by their number of elements, which raises today")
        source = source.reshape(shape)
    return modern(x, dim, index, source, **kwargs)


@rule("split", "chunk")
def split_write(modern: Function, x: Tensor, size: Any, dim: int = 0) -> Any:
    """The parts were separate views, which autograd allows to be written."""
    parts = modern(x, size, dim)
    if not requires_grad(x) or not torch.is_grad_enabled():
        return parts
    separate, start = [], 0
    for part in parts:
        separate.append(writable_part(x.narrow(dim, start, part.shape[dim])))
        start += part.shape[dim]
    return tuple(separate)


def writable_part(part: Tensor) -> Tensor:
    if TRACING and requires_grad(part):
        notes(part).is_split_part = True
    return part


@rule("unbind")
def unbind(modern: Function, x: Tensor, dim: int = 0) -> Any:
    if V03 and x.ndim == 1 and not kind_of(x):
        return tuple(map(as_number, modern(x, dim)))
    if requires_grad(x):
        return tuple(writable_part(x.select(dim, index)) for index in range(x.shape[dim]))
    return modern(x, dim)
