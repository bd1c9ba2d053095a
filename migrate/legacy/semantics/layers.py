"""Layers whose initial weights, state or results changed."""

import itertools
import os
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.modules.batchnorm import _BatchNorm, _NormBase
from torch.nn.modules.conv import _ConvNd
from torch.nn.modules.instancenorm import _InstanceNorm
from torch.nn.utils.spectral_norm import SpectralNorm

from ...differences.helpers.initial_weights import with_old_init
from ..runtime.era import TRACING, V03, V04, V041
from ..runtime.marks import BUILT_BY_PROJECT, replaces_when_marked
from ..runtime.operations import old_functions
from ..runtime.switches import Function, replaces
from ..tracing.recorder import Visit, blame, here, relied, relied_through
from .functional import NO_EPS, OTHER_RANK, batch_norm_without_eps, dropout_alias
from .modules import mark_torch_layers

_CONVOLUTIONS = [getattr(nn, f"Conv{kind}{rank}d") for kind in ("", "Transpose") for rank in (1, 2, 3)]
_STARTED = "_started_as"  # an attribute, so that copies and replicas have it too
_numbers = itertools.count(os.getpid() << 32)  # a layer may come from a file
_untouched: dict[int, tuple[Visit | None, str, set[tuple[float, ...]]]] = {}
_INSTANCE_NORMS = {3: nn.InstanceNorm1d, 4: nn.InstanceNorm2d, 5: nn.InstanceNorm3d}


@replaces_when_marked(_NormBase, "reset_parameters")
def uniform_norm_scale(modern: Function, self: _NormBase) -> None:
    modern(self)
    if self.affine:
        _start_as_of_old(self, "the scale started uniform in [0, 1), and starts at 1 today")


@replaces_when_marked(_ConvNd, "reset_parameters")
def convolution_bound(modern: Function, self: _ConvNd) -> None:
    """The bound came from all input channels, whatever the groups and the direction."""
    if self.in_channels == self.weight.shape[1]:
        modern(self)
        return
    _start_as_of_old(self, "grouped and transposed convolutions start from other random weights today")


def _start_as_of_old(layer: Any, difference: str) -> None:
    """It matters only if the layer still has these weights when it is first called."""
    with_old_init(layer)
    if TRACING:
        vars(layer)[_STARTED] = number = next(_numbers)
        _untouched[number] = here(), difference, _first_values(layer)


def _first_values(layer: Any) -> set[tuple[float, ...]]:
    return {
        tuple(each.detach().flatten()[:8].tolist())
        for each in (layer.weight, layer.bias)
        if each is not None and each.any()
    }


@replaces_when_marked((_BatchNorm, _InstanceNorm, *_CONVOLUTIONS), "forward", when=TRACING)
def first_call(modern: Function, self: nn.Module, *args: Any, **kwargs: Any) -> Any:
    if vars(self).get(_STARTED) in _untouched:
        built, difference, started = _untouched.pop(vars(self)[_STARTED])
        if started & _first_values(self):
            blame(built, "initial-weights", difference)
    return modern(self, *args, **kwargs)


@replaces_when_marked(_BatchNorm, "__init__", when=not V041)
def batch_norm_counter(modern: Function, self: _BatchNorm, *args: Any, **kwargs: Any) -> None:
    modern(self, *args, **kwargs)
    if isinstance(self, _InstanceNorm):
        return
    self.num_batches_tracked = None
    self._version = 1  # tells today's torch that a state dict has no counter


@replaces_when_marked(_NormBase, "reset_running_stats", when=not V041)
def reset_without_counter(modern: Function, self: Any) -> None:
    if self.track_running_stats:
        self.running_mean.zero_()
        self.running_var.fill_(1)


@replaces_when_marked((_BatchNorm, nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d), "_check_input_dim", when=V03)
def batch_norm_rank(modern: Function, self: _BatchNorm, input: Tensor) -> None:
    """The check existed, but nothing called it."""
    try:
        modern(self, input)
    except NotImplementedError:
        relied("batch-norm-rank", "a subclass of _BatchNorm must define _check_input_dim today")
    except ValueError:
        relied_through(
            self,
            "batch-norm-rank",
            "this batch norm gets an input of another rank than its class names, which raises today",
        )


@replaces_when_marked(_BatchNorm, "forward")
def batch_norm_eps(modern: Function, self: Any, input: Tensor) -> Any:
    if self.eps != 0 or not self.training:
        return modern(self, input)
    relied_through(self, "argument-checks", NO_EPS)
    statistics = (self.running_mean, self.running_var)
    return batch_norm_without_eps(input, *statistics, self.weight, self.bias, True, self.momentum)


@replaces_when_marked((nn.Conv1d, nn.ConvTranspose1d), "forward", when=V04)
def convolution_rank(modern: Function, self: Any, input: Tensor, *args: Any, **kwargs: Any) -> Any:
    if self.weight.ndim not in (4, 5) or args or kwargs:
        return modern(self, input, *args, **kwargs)
    relied_through(self, "convolution-rank", OTHER_RANK)
    sizes = (self.stride, self.padding, self.dilation)
    return torch.convolution(input, self.weight, self.bias, *sizes, self.transposed, self.output_padding, self.groups)


@replaces_when_marked(_InstanceNorm, "__init__", when=V03)
def instance_norm_stats(modern: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    """Running statistics were kept and saved, but used only on request."""
    modern(self, *args, **kwargs)
    if not self.track_running_stats:
        self.running_mean, self.running_var = torch.zeros(self.num_features), torch.ones(self.num_features)
        self.use_running_stats = False


@replaces(_InstanceNorm, "__getattr__", when=V03 and TRACING)
def read_statistics(modern: Function, self: Any, name: str) -> Any:
    if name in ("running_mean", "running_var") and "use_running_stats" in vars(self):
        relied("instance-norm-stats", f"{name} is None today, unless track_running_stats is set")
    return modern(self, name)


@replaces_when_marked(_InstanceNorm, "forward", when=V03)
def instance_norm(modern: Function, self: Any, input: Tensor) -> Any:
    if self.track_running_stats:
        return modern(self, input)
    ranks = (rank for rank, kind in _INSTANCE_NORMS.items() if isinstance(self, kind))
    if next(ranks, None) != input.ndim:
        relied_through(self, "batch-norm-rank", "this instance norm gets an input of another rank than its class names")
    if self.use_running_stats:
        relied(
            "instance-norm-stats",
            "instance norm uses running statistics here, and keeps none today unless track_running_stats is set",
        )
    statistics = (self.running_mean, self.running_var)
    return functional.instance_norm(
        input, *statistics, self.weight, self.bias, not self.use_running_stats, self.momentum, self.eps
    )


@replaces_when_marked(nn.Embedding, "__init__", when=V03)
def negative_padding_index(modern: Function, self: nn.Embedding, *args: Any, **kwargs: Any) -> None:
    """The row began as zeros, but no input ever equalled a negative index, so it was trained."""
    modern(self, *args, **kwargs)
    if (next(iter(args[2:]), kwargs.get("padding_idx")) or 0) < 0:
        relied("embedding-arguments", "the row of a negative padding_idx was trained, and stays zero today")
        self.padding_idx = None


_from_pretrained: Any = vars(nn.Embedding)["from_pretrained"].__func__


def _sparse_came_third(cls: type, embeddings: Tensor, freeze: bool = True, *args: Any, **kwargs: Any) -> Any:
    if [type(arg) for arg in args] == [bool]:  # today's third argument is an index
        relied("argument-meaning", "the third argument of from_pretrained was sparse, and is padding_idx today")
        return _from_pretrained(cls, embeddings, freeze, sparse=args[0], **kwargs)
    return _from_pretrained(cls, embeddings, freeze, *args, **kwargs)


nn.Embedding.from_pretrained = classmethod(_sparse_came_third)  # type: ignore[assignment]


@replaces_when_marked(nn.Upsample, "forward")
def upsample(modern: Function, self: nn.Upsample, input: Tensor) -> Any:
    if V03 and self.mode.endswith("linear") and self.align_corners is None:
        relied_through(self, "align-corners", "linear upsampling aligned the corners, and no longer does")
    options = {"recompute_scale_factor": True} if self.recompute_scale_factor else {}
    return old_functions["F.interpolate"](input, self.size, self.scale_factor, self.mode, self.align_corners, **options)


@replaces_when_marked(nn.PairwiseDistance, "forward")
def pairwise_distance(modern: Function, self: nn.PairwiseDistance, x1: Tensor, x2: Tensor) -> Any:
    if V03 and not self.keepdim:
        relied_through(
            self,
            "pairwise-distance",
            "distances were a column, and are a vector today; pass keepdim=True",
        )
    return old_functions["F.pairwise_distance"](x1, x2, self.norm, self.eps, self.keepdim or V03)


@replaces_when_marked(nn.CosineSimilarity, "forward")
def cosine_similarity(modern: Function, self: nn.CosineSimilarity, x1: Tensor, x2: Tensor) -> Any:
    return old_functions["F.cosine_similarity"](x1, x2, self.dim, self.eps)


@replaces_when_marked(nn.Softmin, "forward", when=V041)
def softmin(modern: Function, self: nn.Softmin, input: Tensor) -> Any:
    return old_functions["F.softmin"](input, self.dim)


@replaces_when_marked((nn.Dropout, nn.Dropout2d, nn.Dropout3d), "forward")
def idle_dropout(modern: Function, self: nn.Dropout, input: Tensor) -> Any:
    result = modern(self, input)
    return dropout_alias(input) if result is input and not self.inplace else result


@replaces_when_marked(nn.ModuleDict, "update")
def module_dict_order(modern: Function, self: nn.ModuleDict, modules: Any) -> None:
    """A plain dict went in sorted, which is then the order of the parameters."""
    if type(modules) is dict and list(modules) != sorted(modules):
        relied(
            "module-dict-order",
            "a plain dict went in sorted by key, and keeps its own order today; sort it to keep the order of the parameters",
        )
        modules = sorted(modules.items())
    modern(self, modules)


@replaces(nn.utils, "spectral_norm", when=V041)
def spectral_norm(modern: Function, module: nn.Module, *args: Any, **kwargs: Any) -> Any:
    result = modern(module, *args, **kwargs)
    vars(next(reversed(module._forward_pre_hooks.values())))[BUILT_BY_PROJECT] = True
    return result


@replaces_when_marked(SpectralNorm, "__call__", when=V041)
def spectral_norm_eval(modern: Function, self: Any, module: nn.Module, inputs: Any) -> None:
    """Evaluation reused the weight of the last training pass, even after a step. Loading a state ends that."""
    original, last = getattr(module, f"{self.name}_orig"), getattr(module, self.name)
    state = (original._version, original.dtype, original.device)
    modern(self, module, inputs)
    if module.training:
        self.trained_at = state
    elif getattr(self, "trained_at", None) == state:
        if TRACING and not torch.equal(last, getattr(module, self.name)):
            relied(
                "spectral-norm-eval",
                "evaluation reused the weight of the last training pass, and uses the current weight today",
            )
        setattr(module, self.name, last.detach().requires_grad_(original.requires_grad))


mark_torch_layers()
