"""What data sets held, and where they found it."""

import os
from functools import partial
from typing import Any

import torch

from ....differences import Entry
from ....differences.libraries.torchvision import (
    COCO_ORDER,
    DATA,
    EMPTY_CLASSES,
    EXTENSIONS,
    FIELDS,
    IMGS,
    MNIST_FOLDER,
    OTHER_FILES,
)
from ... import project
from ...runtime.era import TRACING, V03
from ...runtime.marks import mark_instances, replaces_when_marked
from ...runtime.switches import Function, provide, replaces, switch_property
from ...tracing.recorder import relied


def restore(torchvision: Any) -> None:
    datasets = torchvision.datasets
    for data_set in (datasets.MNIST, datasets.CIFAR10):
        for old, new in {name.partition("_")[2]: new for name, new in FIELDS.items()}.items():
            _restore_splits(data_set, old, new)
    _restore_mnist_folder(datasets.MNIST)
    mark_instances(datasets.MNIST, datasets.EMNIST)
    _restore_image_folder(datasets.folder)
    replaces(datasets.CocoDetection, "__init__")(_in_order_of_annotations)


def _relied_on(entry: Entry) -> None:
    relied(entry.rule, entry.name)


def _in_order_of_annotations(modern: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    modern(self, *args, **kwargs)
    if self.ids != list(self.coco.imgs):
        _relied_on(COCO_ORDER)
        self.ids = list(self.coco.imgs)


def _restore_mnist_folder(mnist: type) -> None:
    """Today's folder comes first, so that data which were moved for the port serve the original too."""

    def old_file(self: Any) -> str | None:
        path = os.path.join(self.root, "processed", self.training_file if self.train else self.test_file)
        has_moved = self._check_exists() or os.path.isdir(self.processed_folder)
        return path if os.path.isfile(path) and not has_moved else None

    @replaces_when_marked(mnist, "_check_legacy_exist")
    def is_on_disk(modern: Function, self: Any) -> Any:
        return old_file(self) is not None or modern(self)

    @replaces_when_marked(mnist, "_load_legacy_data")
    def load(modern: Function, self: Any) -> Any:
        if (path := old_file(self)) is None:
            return modern(self)
        _relied_on(MNIST_FOLDER)
        return torch.load(path, weights_only=True)


def _restore_image_folder(folder: Any) -> None:
    todays, extensions = folder.IMG_EXTENSIONS, list(EXTENSIONS[project.settings.release.era])
    provide(folder, "IMG_EXTENSIONS", extensions)

    @replaces(folder.ImageFolder, "__init__")
    def find_images(modern: Function, self: Any, root: Any, *args: Any, **kwargs: Any) -> None:
        if len(args) <= 3 and "is_valid_file" not in kwargs:
            wanted = extensions if folder.IMG_EXTENSIONS is todays else folder.IMG_EXTENSIONS
            kwargs["is_valid_file"] = partial(_was_found, os.path.expanduser(root), tuple(wanted), todays)
        modern(self, root, *args, **{"allow_empty": True, **kwargs})
        if not kwargs.get("allow_empty") and len(set(self.targets)) < len(self.classes):
            if not self.samples:
                raise RuntimeError(f"Found 0 images in subfolders of: {root}")
            _relied_on(EMPTY_CLASSES)

    def read(self: Any) -> Any:
        return self.__dict__["imgs"] if "imgs" in self.__dict__ else object.__getattribute__(self, "samples")

    def write(self: Any, items: Any) -> None:
        _relied_on(IMGS)
        vars(self).update(imgs=items, samples=items)

    if V03:
        switch_property(folder.ImageFolder, "imgs", read, write)


def _was_found(root: str, extensions: tuple[str, ...], todays: tuple[str, ...], path: str) -> bool:
    """A class's folder could be a link, but links within it were not followed."""
    _, *inner, _ = parts = os.path.relpath(path, root).split(os.sep)
    is_linked = any(os.path.islink(os.path.join(root, *parts[: 2 + depth])) for depth in range(len(inner)))
    was_found = path.lower().endswith(extensions) and not is_linked
    if not was_found and path.lower().endswith(todays):
        _relied_on(OTHER_FILES)
    return was_found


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
            relied(DATA, what + ", and there is only one today" * (not is_in_use))
        return split

    setattr(data_set, f"train_{old}", field(lambda self: named(self, f"train_{old}")))
    setattr(data_set, f"test_{old}", field(lambda self: named(self, f"test_{old}")))
    setattr(data_set, new, field(chosen))
