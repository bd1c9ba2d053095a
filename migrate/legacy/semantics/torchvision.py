"""torchvision 0.2.1. It is optional and slow to import, so it is changed only once the program imports it."""

import importlib.abc
import importlib.util
import sys
from types import ModuleType
from typing import Any

from torch import Tensor

from ..runtime.marks import mark_instances, replaces_when_marked
from ..runtime.saved import before_write
from ..runtime.switches import Function, provide, replaces

_FIELDS = {"data": "data", "labels": "targets"}  # what followed `train_` or `test_`, and today's name for both
_FAMILIES = ("alexnet", "densenet", "inception", "resnet", "squeezenet", "vgg")


def _restore(torchvision: Any) -> None:
    _restore_names(torchvision.transforms, torchvision.models)
    _restore_normalize(torchvision.transforms)
    for data_set in (torchvision.datasets.MNIST, torchvision.datasets.CIFAR10):
        for old, new in _FIELDS.items():
            _restore_splits(data_set, old, new)

    @replaces(torchvision.utils, "make_grid", "save_image")
    def with_range(modern: Function, *args: Any, **kwargs: Any) -> Any:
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
        """It worked in place, and paired channels with means and deviations until one of them ran out."""
        if args or kwargs or tensor.ndim != 3 or not (hasattr(mean, "__len__") and hasattr(std, "__len__")):
            return modern(tensor, mean, std, *args, **kwargs)  # these were errors, so the caller means today's
        before_write(tensor)
        for channel in range(min(len(tensor), len(mean), len(std))):
            tensor[channel].sub_(mean[channel]).div_(std[channel])
        return tensor

    @replaces_when_marked(transforms.Normalize, "forward")
    def forward(modern: Function, self: Any, tensor: Tensor) -> Any:
        return normalize(lambda *_: modern(self, tensor), tensor, self.mean, self.std)

    mark_instances(transforms.Normalize)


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

    setattr(data_set, f"train_{old}", field(lambda self: f"train_{old}"))
    setattr(data_set, f"test_{old}", field(lambda self: f"test_{old}"))
    setattr(data_set, new, field(chosen))


class _Watcher(importlib.abc.MetaPathFinder):
    busy = False

    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> Any:
        if name != "torchvision" or self.busy:
            return None
        self.busy = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.busy = False
        if spec and spec.loader:
            modern = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                modern(module)
                if hasattr(getattr(module, "models", None), "get_model_weights"):  # not a project's own copy
                    _restore(module)

            spec.loader.exec_module = exec_module
        return spec


sys.meta_path.insert(0, _Watcher())
