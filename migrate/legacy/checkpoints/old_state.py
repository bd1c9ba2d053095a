"""Give the attributes of a pickled layer or optimiser what today's class needs in order to give the old results."""

import inspect
import re
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import torch
from torch import nn, optim
from torch.nn.modules.batchnorm import _NormBase
from torch.nn.modules.conv import _ConvNd
from torch.nn.modules.loss import _Loss
from torch.nn.utils.weight_norm import WeightNorm

State = dict[str, Any]

BACKEND = object()  # every module of old torch had one
COUNTER = "num_batches_tracked"
MEMBERS = ("_parameters", "_buffers", "_modules")
_NEVER_STORED = ("device", "dtype", "size_average", "reduce")  # arguments that today's layers keep no attribute for
_DENSE_LAYER = re.compile(r"((?:^|\.)denselayer\d+\.(?:norm|relu|conv))\.([12]\.)")
# Steps that torchvision's `forward` took by itself, or not at all. As attributes, they are not among the children.
_TORCHVISION: dict[str, Callable[[], State]] = {
    "VGG": lambda: {"avgpool": nn.Identity()},
    "AlexNet": lambda: {"avgpool": nn.Identity()},
    "Inception3": lambda: {
        "maxpool1": nn.MaxPool2d(3, 2), "maxpool2": nn.MaxPool2d(3, 2), "avgpool": nn.AvgPool2d(8),
    },
    "_DenseLayer": lambda: {"memory_efficient": False},
}  # fmt: skip


def todays_key(key: Any) -> Any:
    """torchvision's DenseNet had `norm.1` for `norm1`."""
    return _DENSE_LAYER.sub(r"\1\2", key) if isinstance(key, str) else key


def update(kind: type, state: State) -> bool:
    """Whether the state was that of an old model or optimiser."""
    if issubclass(kind, optim.Optimizer) and "defaults" not in state and state.get("param_groups"):
        state["defaults"] = {name: value for name, value in state["param_groups"][0].items() if name != "params"}
        return True
    if issubclass(kind, WeightNorm) and state.get("dim") is None:
        state["dim"] = -1
    if state.get("_backend") is not BACKEND:
        return False
    del state["_backend"]
    for layer, change in _CHANGES.items():
        if issubclass(kind, layer):
            change(state)
    for base in kind.__mro__:
        if base.__module__.startswith("torchvision.models.") and base.__name__ in _TORCHVISION:
            _complete_torchvision(base.__name__, state)
    _add_new_settings(kind, state)
    return True


def _complete_torchvision(name: str, state: State) -> None:
    state.update({step: new for step, new in _TORCHVISION[name]().items() if step not in state["_modules"]})
    if name == "_DenseLayer":
        state["_modules"] = OrderedDict((key.replace(".", ""), layer) for key, layer in state["_modules"].items())
    if name == "Inception3":
        state["_modules"]["dropout"] = nn.Dropout().train(state["training"])  # it must follow `eval()`
        if "AuxLogits" not in state["_modules"]:
            state["AuxLogits"] = None


def _add_new_settings(kind: type, state: State) -> None:
    """An argument that a layer has gained does nothing by default."""
    layer: Any = next((base for base in kind.__mro__ if base.__module__.startswith("torch.nn.")), nn.Module)
    taken = {*state, *(name for members in MEMBERS for name in state[members]), *_NEVER_STORED}
    for name, parameter in inspect.signature(layer.__init__).parameters.items():
        if parameter.default is not parameter.empty and name not in taken and not name.startswith("_"):
            state[name] = parameter.default


def _convolution(state: State) -> None:
    state.setdefault("padding_mode", "zeros")
    state["_reversed_padding_repeated_twice"] = [size for size in state["padding"][::-1] for _ in range(2)]


def _norm(state: State) -> None:
    state.setdefault("track_running_stats", state.get("use_running_stats", True))
    state["_buffers"].setdefault(COUNTER, torch.tensor(0, device="cpu") if state["track_running_stats"] else None)


def _upsample(state: State) -> None:
    state.setdefault("align_corners", True if state["mode"].endswith("linear") else None)
    scale = state["scale_factor"]
    is_fractional = any(factor % 1 for factor in (scale if isinstance(scale, tuple | list) else [scale or 1]))
    state["recompute_scale_factor"] = True if is_fractional else None


def _loss(state: State) -> None:
    old = "none" if not state.get("reduce", True) else "mean" if state.get("size_average", True) else "sum"
    state["reduction"] = state.get("reduction", old).replace("elementwise_", "")


def _recurrent(state: State) -> None:
    state.pop("dropout_state", None)
    names = [name for layer in state["_all_weights"] for name in layer]
    state["_flat_weights_names"] = names
    state["_flat_weights"] = [state["_parameters"].get(name, state.get(name)) for name in names]
    state.update({flag: bool(state[flag]) for flag in ("bias", "batch_first", "bidirectional")})
    if state["mode"].startswith("RNN_"):
        state["nonlinearity"] = state["mode"].removeprefix("RNN_").lower()


def _embedding(state: State) -> None:
    if (state["padding_idx"] or 0) < 0:  # no input ever equalled it
        state["padding_idx"] = None


def _fractional_pool(state: State) -> None:
    for name, height, width in (
        ("kernel_size", "kh", "kw"),
        ("output_size", "outh", "outw"),
        ("output_ratio", "rh", "rw"),
    ):
        state.setdefault(name, None if state.get(height) is None else (state[height], state[width]))


def _data_parallel(state: State) -> None:
    if state.get("device_ids") and torch.cuda.is_available():
        state["src_device_obj"] = torch.device("cuda", state["device_ids"][0])
    else:
        state["device_ids"] = []


_CHANGES: dict[type, Callable[[State], object]] = {
    _ConvNd: _convolution,
    _NormBase: _norm,
    nn.Upsample: _upsample,
    _Loss: _loss,
    nn.RNNBase: _recurrent,
    nn.Embedding: _embedding,
    nn.FractionalMaxPool2d: _fractional_pool,
    nn.DataParallel: _data_parallel,
    nn.PairwiseDistance: lambda state: state.setdefault("keepdim", True),
    nn.ParameterList: lambda state: state.update(_size=len(state["_parameters"])),
    nn.ParameterDict: lambda state: state.update(_keys=dict.fromkeys(state["_parameters"])),
}
