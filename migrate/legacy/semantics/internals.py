"""Private parts and base classes of torch that projects built on."""

from types import SimpleNamespace
from typing import Any

from torch import Tensor, nn
from torch.nn import functional
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.conv import _ConvTransposeNd
from torch.nn.modules.instancenorm import _InstanceNorm
from torch.optim import lr_scheduler
from torch.utils.data import Sampler

from .. import project
from ..runtime.era import V041
from ..runtime.operations import old_functions
from ..runtime.switches import Function, provide, replaces, switch_property
from ..tracing.recorder import relied
from .gone import Gone


def _embedding(input: Tensor, weight: Tensor, padding_idx: int, *args: Any) -> Any:
    """A negative `padding_idx` meant none."""
    options = dict(zip(("max_norm", "norm_type", "scale_grad_by_freq", "sparse"), args, strict=False))
    return old_functions["F.embedding"](input, weight, padding_idx=padding_idx if padding_idx >= 0 else None, **options)


def _cell(name: str) -> Function:
    return lambda *args: old_functions[name](*args)


class _Backend(Gone):
    Embedding = SimpleNamespace(apply=_embedding)
    LSTMCell = staticmethod(_cell("lstm_cell"))
    GRUCell = staticmethod(_cell("gru_cell"))
    RNNTanhCell = staticmethod(_cell("rnn_tanh_cell"))
    RNNReLUCell = staticmethod(_cell("rnn_relu_cell"))


def _backend(module: nn.Module) -> Any:
    if vars(module).get("_backend") is not None:  # the project's own attribute of that name
        return vars(module)["_backend"]
    relied("torch-internals", "modules no longer have a _backend; use torch.nn.functional")
    return _Backend("torch.nn.Module._backend")


switch_property(nn.Module, "_backend", _backend)


@replaces(Sampler, "__init__")
def with_data_source(modern: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    if args or kwargs:
        relied("base-class", "Sampler took the data set and ignored it, and takes no argument today")


@replaces(_ConvTransposeNd, "_output_padding")
def with_own_sizes(modern: Function, self: _ConvTransposeNd, *args: Any, **kwargs: Any) -> Any:
    if len(args) + len(kwargs) > 2:
        return modern(self, *args, **kwargs)
    relied("base-class", "_output_padding must be given the layer's sizes today")
    sizes = {name: getattr(self, name) for name in ("stride", "padding", "kernel_size")}
    return tuple(modern(self, *args, **kwargs, **sizes, num_spatial_dims=len(self.stride)))


# These bases add nothing to the classes, but `isinstance` found them.
_InstanceNorm.__bases__ = (_BatchNorm,)
for _schedule in ("LambdaLR", "StepLR", "MultiStepLR", "ExponentialLR", "CosineAnnealingLR"):
    getattr(lr_scheduler, _schedule).__bases__ = (lr_scheduler._LRScheduler,)


@replaces(nn.RNNCellBase, "__init__")
def cell_without_weights(modern: Function, self: nn.RNNCellBase, *args: Any, **kwargs: Any) -> None:
    """The base class took no arguments, and left the weights to the subclass."""
    if args or kwargs:
        modern(self, *args, **kwargs)
    else:
        relied(
            "base-class",
            "RNNCellBase takes sizes and makes weights today; derive from nn.Module to make your own",
        )
        nn.Module.__init__(self)


@replaces(nn.RNNCellBase, "check_forward_input")
def check_forward_input(modern: None, self: nn.RNNCellBase, input: Tensor) -> None:
    relied("base-class", "check_forward_input is gone; drop the call")
    if input.shape[1] != self.input_size:
        raise RuntimeError(f"input has inconsistent input_size: got {input.shape[1]}, expected {self.input_size}")


@replaces(nn.RNNCellBase, "check_forward_hidden")
def check_forward_hidden(modern: None, self: nn.RNNCellBase, input: Tensor, hx: Tensor, hidden_label: str = "") -> None:
    relied("base-class", "check_forward_hidden is gone; drop the call")
    if hx.shape[:2] != (len(input), self.hidden_size):
        raise RuntimeError(
            f"hidden{hidden_label} has size {tuple(hx.shape)}, expected {(len(input), self.hidden_size)}"
        )


@replaces((nn.modules.loss._Loss, nn.modules.loss._WeightedLoss), "__init__", when=V041)
def name_of_the_mean(modern: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    """A project's own loss compares `self.reduction` with the old name."""
    modern(self, *args, **kwargs)
    is_named = any(isinstance(value, str) for value in (*args, *kwargs.values()))
    if self.reduction == "mean" and not is_named and project.wrote(self.forward):
        relied("loss-reduction", "self.reduction was 'elementwise_mean' by default, and is 'mean' today")
        self.reduction = "elementwise_mean"


def _apply_only(name: str, function: Function) -> None:
    """A Function class that `torch.nn.functional` happened to expose."""
    provide(functional, name, SimpleNamespace(apply=function), "removed-api")


_apply_only("ConstantPadNd", lambda x, pad, value=0: old_functions["F.pad"](x, pad, value=value))
_apply_only("Bilinear", lambda *args: old_functions["F.bilinear"](*args))
_apply_only("AffineGridGenerator", lambda *args: old_functions["F.affine_grid"](*args))
_apply_only("GridSampler", lambda x, grid, mode="zeros": old_functions["F.grid_sample"](x, grid, padding_mode=mode))
