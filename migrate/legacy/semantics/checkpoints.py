"""State dicts."""

from typing import Any

from torch import Tensor, nn
from torch.nn.modules.batchnorm import _NormBase
from torch.nn.modules.instancenorm import _InstanceNorm

from ..checkpoints.old_state import COUNTER
from ..runtime.era import TRACING, V03, V041
from ..runtime.switches import Function, replaces
from ..runtime.tags import native
from ..tracing.recorder import relied
from .broadcasting import refused_write
from .dotted_keys import fitted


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
    state_dict = fitted(self, own, state_dict)
    if kwargs or (V041 and not any(0 in t.stride() for t in own.values() if isinstance(t, Tensor) and not t.is_sparse)):
        return modern(self, state_dict, strict, **kwargs)
    missing = [name for name in own if name not in state_dict and not name.endswith(COUNTER)]
    unexpected = [name for name in state_dict if name not in own and not name.endswith(COUNTER)]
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
