"""torchvision 0.2.1."""

import sys
from typing import Any

from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

from ..runtime.era import TRACING
from ..runtime.importing import when_imported
from ..runtime.marks import mark_instances, replaces_when_marked
from ..runtime.saved import before_write
from ..runtime.switches import Function, provide, replaces
from ..tracing.recorder import relied, relied_where_built

_DIFFERENCE = "torchvision-behaviour"
_UNPAIRED = "Normalize paired channels with means and ignored the rest, and here an image had {} channels"
_IN_PLACE = "Normalize worked in place, here on memory that something else holds"
_FIELDS = {"data": "data", "labels": "targets"}  # what followed `train_` or `test_`, and today's name for both
_FAMILIES = ("alexnet", "densenet", "inception", "resnet", "squeezenet", "vgg")
_normalized: Any = WeakTensorKeyDictionary()


def _restore(torchvision: Any) -> None:
    if not hasattr(getattr(torchvision, "models", None), "get_model_weights"):  # a project's own copy
        return
    _restore_names(torchvision.transforms, torchvision.models)
    _restore_normalize(torchvision.transforms)
    for data_set in (torchvision.datasets.MNIST, torchvision.datasets.CIFAR10):
        for old, new in _FIELDS.items():
            _restore_splits(data_set, old, new)

    @replaces(torchvision.utils, "make_grid", "save_image")
    def with_range(modern: Function, *args: Any, **kwargs: Any) -> Any:
        if "range" in kwargs:
            relied("torchvision-names", "range= is value_range= today")
        return modern(*args, **{"value_range" if name == "range" else name: value for name, value in kwargs.items()})


def _restore_names(transforms: Any, models: Any) -> None:
    for module in (transforms, transforms.transforms):
        provide(module, "Scale", transforms.Resize, "torchvision-names")
        provide(module, "RandomSizedCrop", transforms.RandomResizedCrop, "torchvision-names")
    provide(transforms.functional, "scale", transforms.functional.resize, "torchvision-names")
    for family in _FAMILIES:
        module = sys.modules[f"torchvision.models.{family}"]
        names = [name for name in models.list_models(models) if name.startswith(family)]
        urls = {name.replace("_v3", "_v3_google"): models.get_model_weights(name).IMAGENET1K_V1.url for name in names}
        provide(module, "model_urls", urls, "torchvision-names")


def _restore_normalize(transforms: Any) -> None:
    @replaces(transforms.functional, "normalize")
    def normalize(modern: Function, tensor: Tensor, mean: Any, std: Any, *args: Any, **kwargs: Any) -> Any:
        if args or kwargs or not _was_accepted(tensor, mean, std):
            return modern(tensor, mean, std, *args, **kwargs)
        return _normalize(tensor, mean, std, lambda detail: relied(_DIFFERENCE, detail))

    @replaces_when_marked(transforms.Normalize, "forward")
    def forward(modern: Function, self: Any, tensor: Tensor) -> Any:
        if self.inplace or not _was_accepted(tensor, self.mean, self.std):
            return modern(self, tensor)
        return _normalize(tensor, self.mean, self.std, lambda detail: relied_where_built(self, _DIFFERENCE, detail))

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
    for channel in range(min(len(tensor), len(mean), len(std))):
        tensor[channel].sub_(mean[channel]).div_(std[channel])
    return tensor


def _restore_splits(data_set: type, old: str, new: str) -> None:
    """`train_data` and `test_data` were separate attributes, and `train` chose the one that items came from."""

    def chosen(self: Any) -> str:
        return f"train_{old}" if getattr(self, "train", True) else f"test_{old}"

    def read(self: Any, split: str) -> Any:
        for name in (split, new):
            if name in vars(self):
                return vars(self)[name]
        raise AttributeError(split)

    def write(self: Any, split: str, value: Any) -> None:
        vars(self)[split] = value
        if split == chosen(self):
            vars(self)[new] = value  # where plain torchvision looks, should the data set be saved

    def field(split: Function) -> property:
        return property(lambda self: read(self, split(self)), lambda self, value: write(self, split(self), value))

    def named(self: Any, split: str) -> str:
        if TRACING:
            is_in_use = split == chosen(self)
            what = f"{split} is {new} today" if is_in_use else f"{split} was apart from the split in use"
            relied(_DIFFERENCE, what + ", and there is only one today" * (not is_in_use))
        return split

    setattr(data_set, f"train_{old}", field(lambda self: named(self, f"train_{old}")))
    setattr(data_set, f"test_{old}", field(lambda self: named(self, f"test_{old}")))
    setattr(data_set, new, field(chosen))


when_imported("torchvision", _restore)
