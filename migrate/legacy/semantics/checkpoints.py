"""State dicts, and files saved by old torch."""

import inspect
import os
import pickle
import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _NormBase
from torch.nn.modules.instancenorm import _InstanceNorm

from ..runtime.era import TRACING, V03, V041
from ..runtime.marks import BUILT_BY_PROJECT
from ..runtime.switches import Function, replaces
from ..runtime.tags import native
from ..tracing.recorder import relied
from .broadcasting import refused_write
from .safe_loading import needs_of_file, needs_of_object

_COUNTER = "num_batches_tracked"
_OLD_MODEL = (
    "it holds a whole model whose layers lack attributes of today's, so convert it: "
    "load it once under `torch-migrate run` and save its state_dict()"
)
_NEVER_STORED = ("device", "dtype", "size_average", "reduce")  # arguments that today's layers keep no attribute for


@replaces(nn.Module, "state_dict")
def state_dict(modern: Function, self: nn.Module, *args: Any, **kwargs: Any) -> Any:
    kwargs.update(zip(("destination", "prefix", "keep_vars"), args, strict=False))
    for module in self.modules() if TRACING else ():
        if isinstance(module, _InstanceNorm):
            if "use_running_stats" in vars(module):
                relied("instance-norm-stats", "instance norm has no running statistics in this state today")
        elif isinstance(module, _NormBase) and module.track_running_stats and module.num_batches_tracked is None:
            relied("batch-norm-counter", "each batch norm has one more entry in this state today")
    return modern(self, **kwargs)


@replaces(nn.Module, "load_state_dict")
def load_state_dict(modern: Function, self: nn.Module, state_dict: Any, strict: bool = True, **kwargs: Any) -> Any:
    """Each value was simply copied in, with all the leniency of the old `copy_`."""
    own = self.state_dict()
    if kwargs or (V041 and not any(0 in t.stride() for t in own.values() if isinstance(t, Tensor) and not t.is_sparse)):
        return modern(self, state_dict, strict, **kwargs)
    missing = [name for name in own if name not in state_dict and not name.endswith(_COUNTER)]
    unexpected = [name for name in state_dict if name not in own and not name.endswith(_COUNTER)]
    if strict and (missing or unexpected):
        raise (KeyError if V03 else RuntimeError)(
            f"missing keys {missing} and unexpected keys {unexpected} in state_dict"
        )
    if any("use_running_stats" in vars(module) for module in self.modules()):
        relied("instance-norm-stats", "the statistics of instance norm in a 0.3 checkpoint are unexpected keys today")
    for name, value in state_dict.items():
        if name in own:
            _copy_value(name, own[name].data, value.detach())
    return nn.modules.module._IncompatibleKeys(missing, unexpected)


def _copy_value(name: str, target: Tensor, value: Tensor) -> None:
    if value.shape != target.shape and value.numel() == target.numel() and (V03 or value.numel() == 1):
        relied("state-dict-shape", "a saved weight matches only by its number of elements, which raises today")
        value = value.reshape(target.shape)
    try:
        refused_write(native.copy_, target, value)
    except RuntimeError as error:
        shapes = f"{tuple(target.shape)} in the model and {tuple(value.shape)} in the checkpoint"
        raise RuntimeError(f"cannot copy the parameter {name}, whose shape is {shapes}") from error
    if value.shape != target.shape:
        relied("state-dict-shape", "a saved weight was broadcast to its place, which raises today")


@replaces(torch, "load")
def torch_load(modern: Function, f: Any, map_location: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Any pickle was loaded, so a file is trusted as far as the old program trusted it."""
    is_judged = TRACING and not args and not kwargs.keys() & {"weights_only", "pickle_module"}
    start = f.tell() if is_judged and not isinstance(f, str | os.PathLike) else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", torch.serialization.SourceChangeWarning)  # all of torch has changed
        loaded = modern(f, map_location, *args, **{"weights_only": False} | kwargs)

    def load_safely() -> None:
        if start is not None:
            f.seek(start)
        modern(f, "cpu", weights_only=True, **kwargs)

    end = None if start is None else f.tell()
    for need in needs_of_file(load_safely, loaded) if is_judged else ():
        relied("torch-load", need)
    if end is not None:
        f.seek(end)
    if _adopt_models(loaded):
        relied("torch-load", _OLD_MODEL)
    return loaded


@replaces(torch, "save", when=TRACING)
def torch_save(modern: Function, obj: Any, *args: Any, **kwargs: Any) -> Any:
    """What it saves tells what a load needs, also one that no run reaches."""
    saved = modern(obj, *args, **kwargs)
    for need in needs_of_object(obj):
        relied("torch-load", need)
    return saved


def _adopt_models(loaded: Any) -> bool:
    """A whole model saved by old torch lacks the mark, and the attributes that layers have gained. Whether any did."""
    if isinstance(loaded, nn.Module):
        repairs = [_adopt(module) for module in loaded.modules() if BUILT_BY_PROJECT not in vars(module)]
    else:
        items = loaded.values() if isinstance(loaded, dict) else loaded if isinstance(loaded, list | tuple) else ()
        repairs = [_adopt_models(item) for item in items]
    return any(repairs)


def _adopt(module: Any) -> bool:
    fields = vars(module)
    fields[BUILT_BY_PROJECT] = True
    count = len(fields)
    layer: Any = next(base for base in type(module).__mro__ if base.__module__.startswith("torch.nn."))
    for name, parameter in inspect.signature(layer.__init__).parameters.items():
        is_setting = parameter.default is not parameter.empty and name not in _NEVER_STORED
        if is_setting and not hasattr(module, name):
            fields[name] = parameter.default
    if isinstance(module, _NormBase):
        module._buffers.setdefault(_COUNTER, None)
    if isinstance(module, nn.modules.conv._ConvNd) and not isinstance(module.padding, str):
        fields.setdefault("_reversed_padding_repeated_twice", [size for size in module.padding[::-1] for _ in range(2)])
    return len(fields) > count


@replaces(pickle, "dump", "dumps", "load", "loads")
def pickle_with_real_names(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """Called straight from the project, the C pickler would look names up as the project, and find stand-ins."""
    return modern(*args, **kwargs)
