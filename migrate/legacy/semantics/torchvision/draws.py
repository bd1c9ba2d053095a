"""Random transforms drew from Python's generator, or NumPy's, and draw from torch's today.

They do so again after the project seeds that generator, as it does to crop an image and its mask alike. A seed from
before a loader fetches its batch only makes the run repeatable, which today's draws do too, so a port can keep those.
"""

import random
from functools import partial
from typing import Any

from torch import Tensor
from torch.utils.data._utils.fetch import _MapDatasetFetcher

from ....differences import StandIn
from ....differences.libraries.torchvision import CROP_PADDING, CROP_SHAPES, JITTER, SEEDED, SEEDED_BY_NUMPY, USUAL_CROP
from ... import project
from ...runtime.importing import when_imported
from ...runtime.marks import mark_instances, replaces_when_marked
from ...runtime.switches import Function, replaces
from ...tracing.recorder import relied, relied_where_built
from ..stand_ins import helper, holds, twin

_seeded: set[StandIn] = set()


def _seed(entry: StandIn, modern: Function, *args: Any, **kwargs: Any) -> Any:
    if any(value is not None for value in (*args, *kwargs.values())):
        _seeded.add(entry)
    else:
        _seeded.discard(entry)
    return modern(*args, **kwargs)


replaces(random, "seed", "setstate")(partial(_seed, SEEDED))
if holds(SEEDED_BY_NUMPY):
    when_imported("numpy.random", lambda module: replaces(module, "seed", "set_state")(partial(_seed, SEEDED_BY_NUMPY)))  # type: ignore[arg-type]


def restore(torchvision: Any) -> None:
    for name in SEEDED.helpers:
        transform = getattr(torchvision.transforms, name)
        replaces_when_marked(transform, "forward")(partial(_forward, name))
        mark_instances(transform)
        if hasattr(transform, "get_params"):
            replaces(transform, "get_params")(partial(_get_params, name, transform))
    modern_fetch: Function = _MapDatasetFetcher.fetch

    def fetch(self: Any, indices: Any) -> Any:
        _seeded.clear()
        return modern_fetch(self, indices)

    _MapDatasetFetcher.fetch = fetch  # type: ignore[method-assign]


def _reason(name: str, options: dict[str, Any]) -> StandIn | None:
    """Why today's draws will not do, if so."""
    for entry in (SEEDED_BY_NUMPY, SEEDED):
        if entry in _seeded and name in entry.helpers:
            return entry
    if name in CROP_SHAPES.helpers and any(tuple(options[key]) != usual for key, usual in USUAL_CROP.items()):
        return CROP_SHAPES
    return CROP_PADDING if options.get("pad_if_needed") else None


def _forward(name: str, modern: Function, self: Any, image: Any) -> Any:
    if isinstance(image, Tensor) or (entry := _reason(name, vars(self))) is None:
        return modern(self, image)
    relied_where_built(self, entry.rule, entry.name)
    old = twin(entry, name, self)
    if project.wrote(getattr(self, "get_params", None)):
        old.get_params = self.get_params
    return old(image)


def _get_params(name: str, transform: type, modern: Function, *args: Any, **kwargs: Any) -> Any:
    given = args[1:] if args and isinstance(args[0], transform) else args  # a switch binds even a static method
    options = {**dict(zip(USUAL_CROP, given[1:], strict=False)), **kwargs}
    entry = _reason(name, options) or (JITTER if name in JITTER.helpers else None)
    if entry is None or any(isinstance(argument, Tensor) for argument in given):
        return modern(*given, **kwargs)
    if given is args:
        relied(entry.rule, entry.name)
    else:
        relied_where_built(args[0], entry.rule, entry.name)
    return helper(entry.helpers[name]).get_params(*given, **kwargs)
