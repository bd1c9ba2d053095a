"""Loss functions and the modules that call them."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..runtime.era import TRACING, V03, V04, V041
from ..runtime.marks import replaces_when_marked
from ..runtime.operations import old_functions, rule
from ..runtime.switches import Function
from ..runtime.tags import peek, requires_grad, tensors_in
from ..tracing.recorder import relied
from .broadcasting import broadcast_shape
from .gradients import hinge

_EPS = 1e-12
_FUNCTIONS: dict[type, str] = {
    nn.L1Loss: "l1_loss",
    nn.MSELoss: "mse_loss",
    nn.SmoothL1Loss: "smooth_l1_loss",
    nn.KLDivLoss: "kl_div",
    nn.SoftMarginLoss: "soft_margin_loss",
    nn.BCELoss: "binary_cross_entropy",
    nn.BCEWithLogitsLoss: "binary_cross_entropy_with_logits",
    nn.NLLLoss: "nll_loss",
    nn.CrossEntropyLoss: "cross_entropy",
    nn.PoissonNLLLoss: "poisson_nll_loss",
    nn.HingeEmbeddingLoss: "hinge_embedding_loss",
    nn.MultiLabelMarginLoss: "multilabel_margin_loss",
    nn.MultiLabelSoftMarginLoss: "multilabel_soft_margin_loss",
    nn.MultiMarginLoss: "multi_margin_loss",
    nn.MarginRankingLoss: "margin_ranking_loss",
    nn.CosineEmbeddingLoss: "cosine_embedding_loss",
    nn.TripletMarginLoss: "triplet_margin_loss",
}

# Each rule below gets its tensors by position, and the rest, `reduction` among it, by name.


def _reduced(losses: Tensor, reduction: str) -> Tensor:
    return losses if reduction == "none" else losses.sum() if reduction == "sum" else losses.mean()


def _shaped_like(input: Tensor, target: Tensor) -> Tensor:
    if target.shape == input.shape or target.numel() != input.numel():
        return target
    relied("loss-shape", "input and target were paired element by element; today their shapes must match")
    return target.reshape(input.shape)


@rule("F.l1_loss")
def l1_gradient_at_zero(modern: Function, input: Tensor, target: Tensor, reduction: str, **kwargs: Any) -> Any:
    """An exact match had the gradient of a positive error."""
    if not requires_grad(input) or requires_grad(target) or not torch.is_grad_enabled() or not (input == target).any():
        return modern(input, target, reduction=reduction, **kwargs)
    relied("gradient-at-tie", "an exact match had the gradient of a positive error, and has none today")
    error = input - target
    return _reduced(error * torch.where(error < 0, -1, 1), reduction)


@rule("F.mse_loss", "F.l1_loss", when=V03)
def loss_shape_unless_target_grad(modern: Function, input: Tensor, target: Tensor, **kwargs: Any) -> Any:
    """Elements were paired in order. A target that needed a gradient took another path, which broadcast."""
    return modern(input, target if requires_grad(target) else _shaped_like(input, target), **kwargs)


@rule("F.smooth_l1_loss", "F.kl_div", "F.soft_margin_loss", "F.hinge_embedding_loss", when=V03)
def loss_shape(modern: Function, input: Tensor, target: Tensor, **kwargs: Any) -> Any:
    return modern(input, _shaped_like(input, target), **kwargs)


@rule("F.mse_loss", "F.l1_loss", when=V041)
def loss_target_grad(modern: Function, input: Tensor, target: Tensor, reduction: str, **kwargs: Any) -> Any:
    """A bug of this one release: with a target that needed a gradient, every reduction was a sum."""
    if requires_grad(target) and reduction != "sum":
        relied(
            "loss-target-grad",
            "0.4.1 summed this loss because the target requires gradients; today it is reduced as asked",
        )
        reduction = "sum"
    return modern(input, target, reduction=reduction, **kwargs)


@rule("F.binary_cross_entropy")
def binary_cross_entropy(
    modern: Function, input: Tensor, target: Tensor, reduction: str, weight: Tensor | None = None
) -> Any:
    if weight is not None and weight.shape != input.shape:
        if broadcast_shape(input, weight) != input.shape:
            relied("loss-shape", "the weight was broadcast to the target, and must fit the input today")
        weight = weight.expand(torch.broadcast_shapes(target.shape, weight.shape)).reshape(input.shape)  # type: ignore[no-untyped-call]
    if peek(input).today.scalar != peek(target).today.scalar:
        relied("loss-shape", "input and target both had shape [1], and today one of them is 0-dim")
    target = _shaped_like(input, target)
    if not ((input < 1e-7) | (input >= 1) | (target < 0) | (target > 1)).any():
        return modern(input, target, weight=weight, reduction=reduction)
    losses = bce_range(input, target)
    return _reduced(losses if weight is None else losses * weight, reduction)


def bce_range(input: Tensor, target: Tensor) -> Tensor:
    """Any target was accepted, and a logarithm was bounded near -27.6, not at -100."""
    x, y = input.detach().double(), target.double()
    if ((x < 0) | (x > 1)).any():
        raise RuntimeError("input value should be between 0 and 1")
    yes, no = ((p.masked_fill(p == 0, _EPS) if V041 else p + _EPS).log() for p in (x, 1 - x))
    losses = -(yes * y + no * (1 - y))
    if TRACING:
        today = -(x.log().clamp(min=-100) * y + (1 - x).log().clamp(min=-100) * (1 - y))
        if ((y < 0) | (y > 1)).any() or not torch.allclose(losses, today, atol=1e-6):
            relied(
                "bce-range",
                "a target outside [0, 1] raises today, and a saturated wrong prediction costs 100 in place of 27.6",
            )
    slope = (x - y.detach()) / ((1 - x + _EPS) * (x + _EPS))
    return (losses + (input.double() - x) * slope).to(input.dtype)


@rule("F.binary_cross_entropy_with_logits")
def learnt_weight(modern: Function, input: Tensor, target: Tensor, reduction: str, **weights: Any) -> Any:
    """It was written out in Python, so a gradient reached the weights too."""
    if not any(map(requires_grad, tensors_in(weights.values()))):
        return modern(input, target, reduction=reduction, **weights)
    if torch.is_grad_enabled():
        relied(
            "loss-weight-grad", "a weight requires a gradient, which raises today; multiply the unreduced loss by it"
        )
    weight, pos_weight = weights.get("weight"), weights.get("pos_weight")
    losses = modern(input, target, reduction="none")
    if pos_weight is not None:
        losses = losses - (pos_weight - 1) * target * functional.logsigmoid(input)
    return _reduced(losses if weight is None else losses * weight, reduction)


@rule("F.multilabel_soft_margin_loss")
def multilabel_loss(modern: Function, input: Tensor, target: Tensor, reduction: str, weight: Any = None) -> Any:
    """It was binary cross-entropy of the sigmoid, with no average over classes."""
    if reduction != "mean":
        relied("multilabel-loss", "this loss had one term for each class, and averages over the classes today")
    return binary_cross_entropy(functional.binary_cross_entropy, input.sigmoid(), target, reduction, weight)


@rule("F.nll_loss", "F.cross_entropy")
def ignored_targets(modern: Function, input: Tensor, target: Tensor, reduction: str, **kwargs: Any) -> Any:
    """A mean over no weight at all was 0, not NaN."""
    loss = modern(input, target, reduction=reduction, **kwargs)
    if reduction == "mean" and loss.isnan() and (total := modern(input, target, reduction="sum", **kwargs)) == 0:
        relied("ignored-targets", "with every target ignored this loss was 0, and is NaN today")
        return total
    return loss


@rule("F.margin_ranking_loss")
def margin_ranking(modern: Function, a: Tensor, b: Tensor, target: Tensor, reduction: str, margin: float = 0) -> Any:
    """Ranks did not have to match. 0.3 paired elements in order, and divided by the number of targets."""
    if a.ndim != target.ndim or a.ndim != b.ndim:
        relied("loss-shape", "the inputs and the target must have one rank today")
    if V03:
        b, paired = _shaped_like(a, b), _shaped_like(a, target)
        losses = hinge(margin - paired * (a - b))
        if reduction == "mean" and losses.numel() != len(target):
            relied("loss-shape", "this loss was divided by the length of the target, and by its number of terms today")
            return losses.sum() / len(target)
    else:
        losses = hinge(margin - target * (a - b))
    return _reduced(losses, reduction)


@rule("F.cosine_embedding_loss")
def cosine_embedding(modern: Function, a: Tensor, b: Tensor, target: Tensor, reduction: str, margin: float = 0) -> Any:
    if target.ndim < 2:
        return modern(a, b, target, margin=margin, reduction=reduction)
    relied("loss-shape", "the target must be a vector today")
    if V03:
        return modern(a, b, target.reshape(-1), margin=margin, reduction=reduction)
    # A column of targets was broadcast against the row of similarities, and the sum divided by the targets.
    cosine = (a * b).sum(1) / (((a * a).sum(1) + _EPS) * ((b * b).sum(1) + _EPS)).sqrt()
    losses = (target == 1) * (1 - cosine) + (target == -1) * hinge(cosine - margin)
    return losses.sum() / target.numel() if reduction == "mean" else _reduced(losses, reduction)


@rule("F.triplet_margin_loss", when=V04)
def triplet_over_dimension_one(modern: Function, *tensors: Tensor, **kwargs: Any) -> Any:
    if tensors[0].ndim > 2:
        relied("pairwise-distance", "distances were measured along dimension 1, and are along the last today")
        tensors = tuple(tensor.movedim(1, -1) for tensor in tensors)
    return modern(*tensors, **kwargs)


def _reduction(size_average: Any, reduce: Any) -> str:
    return "none" if not (reduce is None or reduce) else "mean" if size_average is None or size_average else "sum"


def _normalise_arguments(loss_class: type, name: str) -> None:
    parameters = inspect.signature(getattr(functional, name)).parameters
    names = list(parameters)
    count = sum(parameter.default is parameter.empty for parameter in parameters.values())
    options = [option for option in names[count:] if option not in ("size_average", "reduce")]

    @rule(f"F.{name}")
    def by_name(modern: Function, *args: Any, **kwargs: Any) -> Any:
        kwargs.update(zip(names, args, strict=False))
        size_average, reduce = kwargs.pop("size_average", None), kwargs.pop("reduce", None)
        if size_average is not None or reduce is not None:
            kwargs["reduction"] = _reduction(size_average, reduce)
        elif kwargs.setdefault("reduction", "mean") == "elementwise_mean":
            kwargs["reduction"] = "mean"
        missing = [tensor for tensor in names[:count] if tensor not in kwargs]
        if missing:
            raise TypeError(f"{name}() is missing the argument {missing[0]!r}")
        return modern(*[kwargs.pop(tensor) for tensor in names[:count]], **kwargs)

    @replaces_when_marked(loss_class, "forward")
    def forward(modern: Function, self: nn.Module, *args: Any, **kwargs: Any) -> Any:
        settings = {option: getattr(self, option) for option in options if hasattr(self, option)}
        if not V041 and ("size_average" in vars(self) or "reduce" in vars(self)):
            settings["reduction"] = _reduction(_size_average(self), _reduce(self))
        return old_functions[f"F.{name}"](*args, **kwargs, **settings)


for _class, _name in _FUNCTIONS.items():
    _normalise_arguments(_class, _name)


def _size_average(loss: nn.Module) -> Any:
    return vars(loss).get("size_average", loss.reduction != "sum")


def _reduce(loss: nn.Module) -> Any:
    return vars(loss).get("reduce", loss.reduction != "none")


def _flag(name: str, read: Function) -> None:
    """Before 0.4.1 these were attributes, which `forward` read each time."""

    def get(loss: nn.Module) -> Any:
        if name not in vars(loss):
            relied("loss-reduction", f"losses no longer have {name}; test reduction")
        return read(loss)

    def put(loss: nn.Module, value: Any) -> None:
        if isinstance(loss, tuple(_FUNCTIONS)):
            relied("loss-reduction", f"setting {name} on a loss has no effect today; set reduction")
        vars(loss)[name] = value

    setattr(nn.modules.loss._Loss, name, property(get, put))


if not V041:
    _flag("size_average", _size_average)
    _flag("reduce", _reduce)
