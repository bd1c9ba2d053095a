"""`torch.nn.functional`, apart from the losses."""

import math
import weakref
from typing import Any

import torch
from torch import Tensor

from ..runtime.era import TRACING, V03, V04, V041
from ..runtime.operations import rule
from ..runtime.switches import Function
from ..runtime.tags import notes
from ..tracing.recorder import here, relied

OTHER_RANK = "this convolves over more than one dimension, as its kernel says, which raises today"
NO_EPS = "batch norm took an eps of zero, which raises in training today"
_LINEAR_MODES = ("linear", "bilinear", "trilinear")


@rule("F.dropout", "F.dropout2d", "F.dropout3d")
def dropout(modern: Function, input: Tensor, p: float = 0.5, training: Any = False, inplace: Any = False) -> Any:
    if not isinstance(training, bool):
        relied("argument-checks", "the training flag of dropout must be a bool today")
    result = modern(input, p, bool(training), bool(inplace))
    return dropout_alias(input) if result is input and not inplace else result


def dropout_alias(input: Tensor) -> Tensor:
    """Idle dropout gave a copy, or in 0.4 a view. Today's Parameter would be registered if assigned to a module."""
    if isinstance(input, torch.nn.Parameter):
        relied("dropout-alias", "idle dropout gave a new tensor, and gives the very Parameter today")
    if not V03:
        return input.view_as(input) if isinstance(input, torch.nn.Parameter) else input
    copy = input.clone()
    if TRACING:
        notes(copy).copied_by_dropout = here(), weakref.ref(input)
    return copy


@rule("F.upsample", "F.interpolate")
def upsample(
    modern: Function,
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    **kwargs: Any,
) -> Any:
    if V03 and mode in _LINEAR_MODES and align_corners is None:
        relied("align-corners", "linear upsampling aligned the corners, and no longer does")
        align_corners = True
    if scale_factor is not None and size is None:
        # The factor only chose the output's size; positions came from the ratio of the two sizes.
        factors = scale_factor if isinstance(scale_factor, tuple | list) else [scale_factor] * (input.ndim - 2)
        exact = [length * factor for length, factor in zip(input.shape[2:], factors, strict=True)]
        size, scale_factor = [math.floor(length) for length in exact], None
        if size != exact and not align_corners and not kwargs.get("recompute_scale_factor"):
            relied("upsample-scale", "a fractional scale only chose the size, and also steers the sampling today")
        kwargs.pop("recompute_scale_factor", None)
    elif V03:
        scale_factor = None  # a size won over a factor
    result = torch.nn.functional.interpolate(input, size, scale_factor, mode, align_corners, **kwargs)
    if mode in _LINEAR_MODES and not align_corners and 1 in result.shape[2:]:
        return _first_where_one_is_left(input, result.shape[2:], mode)
    return result


def _first_where_one_is_left(input: Tensor, size: torch.Size, mode: str) -> Any:
    """A dimension shrunk to one element took the first, not the middle."""
    for dim, length in enumerate(size, start=2):
        if length == 1 and input.shape[dim] > 1:
            relied(
                "upsample-scale", "a dimension that shrinks to one element took the first, and takes the middle today"
            )
            input = input.narrow(dim, 0, 1)
    return torch.nn.functional.interpolate(input, size, mode=mode, align_corners=False)


@rule("F.avg_pool2d", "F.avg_pool3d", when=V03)
def avg_pool_padding(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if len(args) < 6 and "count_include_pad" not in kwargs:
        padding = args[3] if len(args) > 3 else kwargs.get("padding", 0)
        if any(padding) if isinstance(padding, tuple | list) else padding:
            relied("avg-pool-padding", "the padding was left out of this average, and counts today")
        kwargs["count_include_pad"] = False
    return modern(*args, **kwargs)


@rule("F.conv1d", "F.conv_transpose1d", when=V03)
def surplus_convolution_sizes(modern: Function, *args: Any, **kwargs: Any) -> Any:
    def first(value: Any) -> Any:
        if not isinstance(value, tuple | list) or len(value) < 2:
            return value
        relied(
            "changed-arguments",
            "a convolution in one dimension ignored a second stride, padding or dilation, and raises today",
        )
        return value[:1]

    return modern(*map(first, args), **{name: first(value) for name, value in kwargs.items()})


def _of_the_weights_rank(name: str) -> None:
    @rule(f"F.{name}1d", when=V04)
    def convolution(modern: Function, input: Tensor, weight: Tensor, *args: Any, **kwargs: Any) -> Any:
        if weight.ndim not in (4, 5):
            return modern(input, weight, *args, **kwargs)
        relied("convolution-rank", OTHER_RANK)
        return getattr(torch.nn.functional, f"{name}{weight.ndim - 2}d")(input, weight, *args, **kwargs)


_of_the_weights_rank("conv")
_of_the_weights_rank("conv_transpose")


@rule("F.batch_norm")
def batch_norm(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if (args[7] if len(args) > 7 else kwargs.get("eps", 1)) != 0:
        return modern(*args, **kwargs)
    relied("argument-checks", NO_EPS)
    return batch_norm_without_eps(*args[:7], **{name: value for name, value in kwargs.items() if name != "eps"})


def batch_norm_without_eps(
    input: Tensor,
    running_mean: Any,
    running_var: Any,
    weight: Any = None,
    bias: Any = None,
    training: bool = False,
    momentum: float = 0.1,
) -> Tensor:
    return torch.batch_norm(input, weight, bias, running_mean, running_var, training, momentum, 0.0, False)


@rule("F.pairwise_distance")
def pairwise_distance(
    modern: Function, x1: Tensor, x2: Tensor, p: float = 2, eps: float = 1e-6, keepdim: bool | None = None
) -> Any:
    """It reduced dimension 1, not the last, and 0.3 kept it."""
    difference = x1 - x2
    if (V03 and keepdim is None) or difference.ndim > 2:
        relied(
            "pairwise-distance",
            "distances were measured along dimension 1, which 0.3 kept; today it is the last, and goes",
        )
    shifted = difference.abs() + eps if V03 else difference + eps
    return torch.linalg.vector_norm(shifted, p, min(1, shifted.ndim - 1), V03 if keepdim is None else keepdim)


@rule("F.cosine_similarity")
def cosine_eps(modern: Function, x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Any:
    """`eps` bounded the product of the norms, not each norm."""
    norms = x1.norm(2, dim) * x2.norm(2, dim)
    result = (x1 * x2).sum(dim) / norms.clamp(min=eps)
    if TRACING and (norms < eps).any() and (result.requires_grad or not result.allclose(modern(x1, x2, dim, eps))):
        relied("cosine-eps", "eps bounded the product of the two norms, and bounds each norm today")
    return result


@rule("F.softmin", when=V041)
def softmin(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """A bug of this one release: the sign went outside."""
    relied("softmin", "softmin was -softmax(x) in 0.4.1, and is softmax(-x) today")
    return -torch.nn.functional.softmax(*args, **kwargs)


@rule("F.embedding", when=V03)
def embedding_arguments(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """There was no `padding_idx`, so `max_norm` came third."""
    if len(args) <= 2:
        return modern(*args, **kwargs)
    relied("embedding-arguments", "the third argument of embedding was max_norm, and is padding_idx today")
    return modern(*args[:2], None, *args[2:], **kwargs)
