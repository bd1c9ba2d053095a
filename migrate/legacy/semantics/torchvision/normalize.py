"""`Normalize` worked in place, channel by channel."""

from typing import Any

from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

from ....differences.libraries.torchvision import DATA
from ...runtime.era import TRACING
from ...runtime.marks import mark_instances, replaces_when_marked
from ...runtime.saved import before_write
from ...runtime.switches import Function, replaces
from ...tracing.recorder import relied, relied_where_built
from ..stand_ins import helper

_UNPAIRED = "Normalize paired channels with means and ignored the rest, and here an image had {} channels"
_IN_PLACE = "Normalize worked in place, here on memory that something else holds"
_normalized: Any = WeakTensorKeyDictionary()


def restore(torchvision: Any) -> None:
    transforms = torchvision.transforms

    @replaces(transforms.functional, "normalize")
    def normalize(modern: Function, tensor: Tensor, mean: Any, std: Any, *args: Any, **kwargs: Any) -> Any:
        if args or kwargs or not _was_accepted(tensor, mean, std):
            return modern(tensor, mean, std, *args, **kwargs)
        return _normalize(tensor, mean, std, lambda detail: relied(DATA, detail))

    @replaces_when_marked(transforms.Normalize, "forward")
    def forward(modern: Function, self: Any, tensor: Tensor) -> Any:
        if self.inplace or not _was_accepted(tensor, self.mean, self.std):
            return modern(self, tensor)
        return _normalize(tensor, self.mean, self.std, lambda detail: relied_where_built(self, DATA, detail))

    mark_instances(transforms.Normalize)


def _was_accepted(tensor: Tensor, mean: Any, std: Any) -> bool:
    """Anything else was an error, so the caller means today's."""
    return tensor.ndim == 3 and hasattr(mean, "__len__") and hasattr(std, "__len__")


def _normalize(tensor: Tensor, mean: Any, std: Any, report: Function) -> Tensor:
    if TRACING:
        if not len(tensor) == len(mean) == len(std):
            report(_UNPAIRED.format("fewer" if len(tensor) < min(len(mean), len(std)) else "more"))
        # A part of a larger tensor, NumPy's memory, or a stored image that comes round again.
        if tensor._base is not None or not tensor.untyped_storage().resizable() or _normalized.get(tensor):
            report(_IN_PLACE)
        _normalized[tensor] = True
    before_write(tensor)
    helper("torchvision_0_2_1.NormalizeChannels")(mean, std)(tensor[index] for index in range(len(tensor)))
    return tensor
