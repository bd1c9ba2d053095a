"""torchvision 0.2. It is optional and slow to import, so it is changed only once the program imports it."""

import importlib.abc
import importlib.util
import sys
from types import ModuleType
from typing import Any

from ..runtime.switches import Function, provide, replaces

_FIELDS = {"train_data": "data", "test_data": "data", "train_labels": "targets", "test_labels": "targets"}
_FAMILIES = ("alexnet", "densenet", "inception", "resnet", "squeezenet", "vgg")


def _field(name: str) -> property:
    return property(lambda self: getattr(self, name), lambda self, value: setattr(self, name, value))


def _restore(torchvision: Any) -> None:
    transforms, models = torchvision.transforms, torchvision.models
    for module in (transforms, transforms.transforms):
        provide(module, "Scale", transforms.Resize, "torchvision-names")
        provide(module, "RandomSizedCrop", transforms.RandomResizedCrop, "torchvision-names")
    provide(transforms.functional, "scale", transforms.functional.resize, "torchvision-names")
    for family in _FAMILIES:
        module = sys.modules[f"torchvision.models.{family}"]
        names = [name for name in models.list_models(models) if name.startswith(family)]
        urls = {name.replace("_v3", "_v3_google"): models.get_model_weights(name).IMAGENET1K_V1.url for name in names}
        provide(module, "model_urls", urls, "torchvision-names")
    for data_set in (torchvision.datasets.MNIST, torchvision.datasets.CIFAR10):
        for old, new in _FIELDS.items():
            setattr(data_set, old, _field(new))

    @replaces(torchvision.utils, "make_grid", "save_image")
    def with_range(modern: Function, *args: Any, **kwargs: Any) -> Any:
        return modern(*args, **{"value_range" if name == "range" else name: value for name, value in kwargs.items()})

    normalize = transforms.Normalize.forward

    def channel_by_channel(self: Any, image: Any) -> Any:
        """Channels were paired with means until either ran out."""
        if image.dim() != 3 or not hasattr(self.mean, "__len__") or len(self.mean) == len(image):
            return normalize(self, image)
        count, result = min(len(self.mean), len(image)), image.clone()
        result[:count] = transforms.functional.normalize(image[:count], self.mean[:count], self.std[:count])
        return result

    transforms.Normalize.forward = channel_by_channel


class _Watcher(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> Any:
        if name != "torchvision" or getattr(self, "busy", False):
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
