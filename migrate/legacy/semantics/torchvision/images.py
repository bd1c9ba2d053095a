"""Transforms that draw nothing, and grids of images."""

from functools import partial
from typing import Any

from torch import Tensor

from ....differences import RenamedKeyword, StandIn, entries
from ....differences.libraries.torchvision import (
    FILL,
    FLOAT_MAPS,
    GREY,
    LONE_IMAGES,
    NAMES,
    SAVED,
    SCALED_ARRAYS,
    SMALL_IMAGES,
)
from ...runtime.marks import mark_instances, replaces_when_marked
from ...runtime.switches import Function, replaces
from ...tracing.recorder import relied, relied_where_built
from ..stand_ins import call_in_place_of, differs_today, helper, holds, twin


def restore(torchvision: Any) -> None:
    transforms = torchvision.transforms
    replaces(transforms.Pad, "__init__")(_with_named_colour)
    for entry in filter(holds, (SCALED_ARRAYS, FLOAT_MAPS, FILL, SMALL_IMAGES, GREY)):
        class_name, function_name = entry.helpers
        transform = getattr(transforms, class_name)
        method = "forward" if hasattr(transform, "forward") else "__call__"
        replaces_when_marked(transform, method)(partial(_transform, entry, class_name))
        mark_instances(transform)
        replaces(transforms.functional, function_name)(partial(call_in_place_of, entry, function_name))
    replaces(torchvision.utils, "make_grid", when=holds(LONE_IMAGES))(_make_grid)
    replaces(torchvision.utils, "save_image")(_save_image)


def _with_named_colour(modern: Function, self: Any, padding: Any, fill: Any = 0, *args: Any, **kwargs: Any) -> None:
    modern(self, padding, 0, *args, **kwargs)
    self.fill = fill


def _transform(entry: StandIn, name: str, modern: Function, self: Any, image: Any) -> Any:
    if entry is GREY and isinstance(image, Tensor):  # that was an error, so the caller means today's
        return modern(self, image)
    old = twin(entry, name, self)(image)
    if differs_today(old, lambda: modern(self, image)):
        relied_where_built(self, entry.rule, entry.name)
    return old


def _with_todays_keywords(function: str, keywords: dict[str, Any]) -> dict[str, Any]:
    """The helpers have today's keywords. These switches take the place of the registry's, which would rename them."""
    for entry in entries(RenamedKeyword, NAMES):
        if entry.name == f"torchvision.utils.{function}" and entry.old in keywords:
            relied(NAMES, f"{entry.old}= is {entry.new}= today")
            keywords[entry.new] = keywords.pop(entry.old)
    return keywords


def _make_grid(modern: Function, *args: Any, **kwargs: Any) -> Any:
    return call_in_place_of(LONE_IMAGES, "make_grid", modern, *args, **_with_todays_keywords("make_grid", kwargs))


def _save_image(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if "format" in kwargs:
        return modern(*args, **kwargs)
    [entry] = filter(holds, SAVED)
    relied(entry.rule, entry.name)
    return helper(entry.helpers["save_image"])(*args, **_with_todays_keywords("save_image", kwargs))
