"""What old releases allowed on a GPU, real or simulated, and today's does not."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel._functions import Scatter
from torch.utils import data
from torch.utils._pytree import tree_leaves

from ...differences.helpers import devices as helpers
from ...harness.probe import duplicates
from ..runtime.era import TRACING, V03, V04
from ..runtime.marks import replaces_when_marked
from ..runtime.operations import old_methods, rule
from ..runtime.switches import Function, replaces
from ..runtime.tags import kind_of, set_kind
from ..tracing.recorder import blame, here, relied
from .arithmetic import COMPARISONS
from .types import TensorType

_METHODS = ("add", "sub", "mul", "div", "pow", "fmod", "remainder")
_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
_modern_array: Any = Tensor.__array__
_modern_scatter: Any = Scatter.apply

torch.backends.cudnn.allow_tf32 = False  # the old releases had no TF32


@replaces(nn.Module, "cuda")
def module_to_gpu(modern: Function, self: nn.Module, *args: Any, **kwargs: Any) -> Any:
    if "device_id" in kwargs:
        relied("changed-arguments", "the keyword device_id is device today")
        kwargs["device"] = kwargs.pop("device_id")
    return modern(self, *args, **kwargs)


@replaces(torch, "set_default_tensor_type")
def default_type(modern: Function, kind: Any) -> None:
    modern(kind.modern if isinstance(kind, TensorType) else kind)


@replaces(data.DataLoader, "__init__")
def loader_with_a_cuda_default(modern: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    modern(self, *args, **kwargs)
    if torch.empty(0).is_cuda:
        order = getattr(helpers.shuffling_on_cpu(self).batch_sampler, "sampler", None)
        if isinstance(order, helpers.CpuOrder):
            relied("cuda-default-type", "with a CUDA default tensor type, a loader that shuffles raises today")


@replaces((data, data.dataset), "random_split")
def split_with_a_cuda_default(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if len(args) < 3 and torch.empty(0).is_cuda:
        relied("cuda-default-type", "with a CUDA default tensor type, random_split raises today")
        kwargs.setdefault("generator", None)
    return modern(*args, **kwargs)


def _on_replicas(name: str, old: Function) -> None:
    @replaces(nn.Module, name)
    def of_a_replica(modern: Function, self: nn.Module, *args: Any, **kwargs: Any) -> Any:
        if args or kwargs or "_former_parameters" not in vars(self):
            return modern(self, *args, **kwargs)
        relied("replica-parameters", f"a replica that DataParallel makes has no {name}() today")
        return old(self)


_on_replicas("parameters", helpers.replica_parameters)
_on_replicas("named_parameters", helpers.replica_named_parameters)


@replaces_when_marked((nn.RNN, nn.LSTM, nn.GRU), "forward", when=V03)
def backward_in_eval_mode(modern: Function, self: nn.RNNBase, *args: Any, **kwargs: Any) -> Any:
    if self.training or not any(weight.is_cuda for weight in self._flat_weights if weight is not None):
        return modern(self, *args, **kwargs)
    result = helpers.with_backward(self, modern)(self, *args, **kwargs)
    if visit := here():
        detail = "on a GPU, cuDNN refuses this layer's backward pass in eval mode today"
        for output in tree_leaves(result):
            if isinstance(output, Tensor) and output.requires_grad:
                output.register_hook(lambda _: blame(visit, "rnn-eval-backward", detail))  # type: ignore[no-untyped-call]
    return result


def _watch_for_duplicates(name: str) -> None:
    @rule(name, when=TRACING)
    def write(modern: Function, *args: Any, **kwargs: Any) -> Any:
        if duplicates.conflicts(name, *args, **kwargs):
            relied("duplicate-index", f"{duplicates.MESSAGE}; the CPU keeps the last, and CUDA any")
        return modern(*args, **kwargs)


for _name in duplicates.WRITES:
    _watch_for_duplicates(_name)


def _array_from_any_device(x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """This is old for every caller, since it is NumPy, or a library built on it, that asks."""
    if x.is_cuda:
        relied("gpu-to-numpy", "NumPy was given a tensor on the GPU, which it copied then and refuses today")
    return _modern_array(x.cpu(), *args, **kwargs)


Tensor.__array__ = _array_from_any_device  # type: ignore[method-assign, assignment]


def _beside(index: Any) -> Any:
    if type(index) is tuple:
        return tuple(map(_beside, index))
    if not (isinstance(index, Tensor) and index.is_cuda):
        return index
    if index.ndim:
        relied("mixed-devices", "a tensor on the CPU was indexed by one on the GPU, which raises today")
    return old_methods["cpu"](index)


@rule("__getitem__", "__setitem__")
def index_on_the_gpu(modern: Function, x: Tensor, index: Any, *value: Any) -> Any:
    """Indices were moved to the tensor. Today they are moved only from the CPU."""
    is_plain = type(index) in (int, slice)
    return modern(x, index if is_plain or x.is_cuda else _beside(index), *value)


def _number_on_the_gpu(in_place: bool, *names: str) -> None:
    @rule(*names, when=V04)
    def number_on_the_gpu(modern: Function, *args: Any, **kwargs: Any) -> Any:
        """A 0-dim second operand was read as a number, so the result was where the first operand was."""
        if len(args) == 2 and isinstance(number := args[1], Tensor) and not number.ndim and number.is_cuda:
            if isinstance(x := args[0], Tensor) and not x.is_cuda:
                if in_place or x.ndim:
                    relied("mixed-devices", "a 0-dim tensor on the GPU met a tensor on the CPU, which raises today")
                args = (x, number.cpu())
        return modern(*args, **kwargs)


_number_on_the_gpu(False, *_METHODS, *COMPARISONS, *(f"__{name}__" for name in _OPERATORS))
_number_on_the_gpu(True, *(f"{name}_" for name in _METHODS), *(f"__i{name}__" for name in _OPERATORS))


def _scatter(devices: Any, sizes: Any, dim: int, x: Tensor) -> tuple[Tensor, ...]:
    """The parts of a volatile batch were volatile."""
    return tuple(set_kind(part, kind_of(x)) for part in _modern_scatter(devices, sizes, dim, x))


if V03:
    Scatter.apply = staticmethod(_scatter)


@replaces(torch.distributed, "init_process_group", when=torch.distributed.is_available())
def tcp_backend(modern: Function, backend: Any = None, *args: Any, **kwargs: Any) -> Any:
    if backend == "tcp":
        relied("distributed", "the backend tcp is gone, and gloo does its work")
    return modern("gloo" if backend == "tcp" else backend, *args, **kwargs)
