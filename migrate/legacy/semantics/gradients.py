"""Gradients that changed although the forward values did not."""

from typing import Any

import torch
from torch import Tensor

from ..runtime.era import V03, V040, V041
from ..runtime.operations import rule
from ..runtime.switches import Function
from ..runtime.tags import notes, peek, requires_grad
from ..tracing.recorder import blame, here, relied

_CASTS = ("float", "double", "half", "long", "int", "short", "char", "byte", "type", "type_as")
_AMONG_ALL = "each element that equals the result got the whole gradient; today they share it"


def _in_graph(value: Any) -> bool:
    return isinstance(value, Tensor) and requires_grad(value) and torch.is_grad_enabled()


def with_gradient(result: Tensor, change: Function, difference: str, detail: str) -> Tensor:
    """Pass `result`'s gradient through `change`. The difference counts only if that alters it."""
    visit = here()

    def hook(gradient: Tensor | None) -> Any:
        if gradient is None:
            return None
        changed = change(gradient)
        if visit and not torch.equal(changed, gradient):
            visit.relied(difference, detail)
        return changed

    result.register_hook(hook)  # type: ignore[no-untyped-call]
    return result


def _settle_ties(result: Tensor, x: Tensor, tie: Tensor, passes: bool) -> Tensor:
    """Where a clamped `x` was at its bound, pass its gradient or stop it. torch 2.13 passes it, and 2.14 stops it."""
    if not tie.any():
        return result
    result = torch.where(tie, x if passes else x.detach(), result)
    if visit := here():
        then, now = ("passed", "from 2.14 on stops it") if passes else ("stopped", "up to 2.13 passes it")

        def note(gradient: Tensor | None) -> None:
            if gradient is not None and gradient[tie].any():
                blame(visit, "gradient-at-tie", f"the gradient was {then} exactly at a bound, and torch {now}")

        result.register_hook(note)  # type: ignore[no-untyped-call]
    return result


def hinge(x: Tensor, passes: bool = not V040) -> Tensor:
    """The part of a margin loss that is above zero."""
    result = x.clamp(min=0)
    return _settle_ties(result, x, x == 0, passes) if _in_graph(x) else result


@rule("clamp")
def clamp_at_its_bound(modern: Function, x: Tensor, min: Any = None, max: Any = None, **kwargs: Any) -> Any:
    """The gradient passed at a bound in 0.4.1, and in 0.3 when both bounds were given."""
    result = modern(x, min, max, **kwargs)
    if not _in_graph(x):
        return result
    bounds = [bound for bound in (min, max) if bound is not None]
    tie = (result == x) & ((x == bounds[0]) | (x == bounds[-1]))
    return _settle_ties(result, x, tie, V041 or (V03 and len(bounds) == 2))


@rule("clamp_")
def clamp_in_place(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    if not _in_graph(x):
        return modern(x, *args, **kwargs)
    return x.copy_(clamp_at_its_bound(torch.clamp, x.clone(), *args, **kwargs))


def _one_bound(side: str) -> None:
    @rule(f"clamp_{side}")
    def one_bound(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
        return clamp_at_its_bound(torch.clamp, x, **dict(zip([side], args, strict=False)), **kwargs)


_one_bound("min")
_one_bound("max")


@rule("F.hinge_embedding_loss")
def hinge_at_the_margin(modern: Function, x: Tensor, target: Tensor, reduction: str, margin: float = 1) -> Any:
    if not _in_graph(x) or not (x == margin).any():
        return modern(x, target, margin=margin, reduction=reduction)
    losses = torch.where(target != 1, hinge(margin - x), 0) + torch.where(target != -1, x, 0)
    return losses if reduction == "none" else losses.sum() if reduction == "sum" else losses.mean()


@rule("max", "min")
def tie_between_two(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """At a tie the second operand got the whole gradient."""
    other = args[0] if args else kwargs.get("other")
    if not isinstance(other, Tensor) or not (_in_graph(x) or _in_graph(other)):
        return modern(x, *args, **kwargs)
    result = modern(x, *args, **kwargs)
    tie = x == (other if result.shape != x.shape or other.numel() != x.numel() else other.reshape(x.shape))
    if not tie.any():
        return result
    visit = here()

    def note(gradient: Tensor | None) -> None:
        if gradient is not None and gradient[tie].any():
            blame(visit, "gradient-at-tie", "at a tie the second operand got the whole gradient; today each gets half")

    result = torch.where(tie, other.reshape(tie.shape) if other.numel() == tie.numel() else other, result)
    if visit:
        result.register_hook(note)  # type: ignore[no-untyped-call]
    return result


@rule("max", "min", "median")
def tie_among_all(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """Every element equal to the result got the whole gradient, not a share."""
    result = modern(x, *args, **kwargs)
    if args or kwargs or not _in_graph(x) or (ties := int((x == result).sum())) < 2:
        return result
    return with_gradient(result, lambda gradient: gradient * ties, "gradient-at-tie", _AMONG_ALL).clone()


@rule("F.embedding")
def sparse_lookup(modern: Function, *args: Any, **kwargs: Any) -> Any:
    result = modern(*args, **kwargs)
    return keep_single_gradient(result) if kwargs.get("sparse") or any(args[6:]) else result


def keep_single_gradient(looked_up: Tensor) -> Tensor:
    """Today's torch adds a sparse gradient as zero if it is one number with a stride of 0, as `sum` hands back."""
    visit = here()

    def restride(gradient: Tensor | None) -> Tensor | None:
        if gradient is None or any(gradient.stride()):
            return None
        lost = "today's torch loses a sparse gradient that is one number from a sum; multiply this lookup by 1"
        blame(visit, "other-difference", lost)
        return gradient * 1

    if looked_up.numel() == 1 and requires_grad(looked_up):
        looked_up.register_hook(restride)  # type: ignore[no-untyped-call]
    return looked_up


@rule("sparse_coo_tensor")
def sparse_gradient(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """Building a sparse tensor took its values out of the graph."""
    if any(map(_in_graph, (*args, *kwargs.values()))):
        relied("sparse-gradient", "no gradient reached the values of this sparse tensor, and today one does")
    with torch.no_grad():
        return modern(*args, **kwargs)


@rule(*_CASTS, when=V03)
def integer_gradient(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """A cast to an integer type and back stayed in the graph, and passed gradients unchanged."""
    result = modern(x, *args, **kwargs)
    if result is x or not isinstance(result, Tensor) or not torch.is_grad_enabled():
        return result
    source = (x, True) if requires_grad(x) else peek(x).gradient_source
    if source is None or requires_grad(result):
        return result
    if not result.is_floating_point():
        notes(result).gradient_source = source
        return result
    origin, passes = source
    if origin.shape != result.shape:
        return result
    carried: Tensor = _Carry.apply(origin, result, passes, here())
    return carried


class _Carry(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, origin: Tensor, value: Tensor, passes: bool, visit: Any) -> Tensor:
        ctx.passes, ctx.visit, ctx.device = passes, visit, origin.device
        return value.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        if ctx.passes:
            blame(
                ctx.visit,
                "integer-gradient",
                "the gradient passed through a cast to integers and back, and stops today",
            )
        return (gradient if ctx.passes else torch.zeros_like(gradient)).to(ctx.device), None, None, None


def keep_in_graph(mask: Tensor, compared: Any) -> None:
    """0.3: a comparison stayed in the graph, with a zero gradient."""
    if _in_graph(compared):
        notes(mask).gradient_source = (compared, False)
