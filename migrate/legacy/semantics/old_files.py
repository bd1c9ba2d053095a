"""`torch.load` and `torch.save`."""

import os
import pickle
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm

from ...differences.helpers import checkpoints as helpers
from ...sources.checkpoints import obstacles
from .. import project
from ..checkpoints.loader import RECIPE, Loader
from ..checkpoints.old_state import COUNTER
from ..runtime.era import TRACING, V03, V041
from ..runtime.marks import BUILT_BY_PROJECT
from ..runtime.switches import Function, replaces
from ..runtime.tags import VARIABLE, set_kind
from ..settings import ALLOWED_VARIABLE
from ..tracing.recorder import relied
from .dotted_keys import for_torchvision
from .safe_loading import needs_of_file, needs_of_object

CONVERTED = "converted"  # tells `apply` that the file is, or has to become, one that `convert` wrote
_helpers: Any = helpers


class _ProjectLoader(Loader):
    how_to_allow = f"`run --allow {{0}}`, or for `apply --run` and `verify` with {ALLOWED_VARIABLE}={{0}}"

    def __init__(self) -> None:
        super().__init__(os.environ.get(ALLOWED_VARIABLE, "").replace(",", " ").split())
        self.modules: list[nn.Module] = []
        self.is_converted = False

    def is_own(self, module: str) -> bool:
        if module in ("__main__", "__mp_main__"):
            return True
        return bool(place := _helpers.module_place(module)) and project.relative_path(place) is not None

    def old_function(self, module: str, name: str) -> Any:
        self.find(module, name)
        return pkgutil.resolve_name(f"{module}:{name}")

    def call(self, maker: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        made = super().call(maker, args)
        self.is_converted |= isinstance(made, torch.Tensor) and RECIPE in vars(made)
        if V03 and maker is torch.autograd.Variable:
            set_kind(made, VARIABLE)
        return made

    def state_for(self, instance: Any, state: Any) -> Any:
        if isinstance(instance, nn.Module):
            self.modules.append(instance)
        self.is_converted |= type(state) is dict and RECIPE in state
        return super().state_for(instance, state)

    def load(self, source: Any, map_location: Any = None, **options: Any) -> Any:
        loaded = super().load(source, map_location, **options)
        if self.is_converted:
            made: dict[int, Any] = {}
            loaded = _helpers.rebuilt(loaded, self.find, made)
            self.modules += [each for each in made.values() if isinstance(each, nn.Module)]
        return loaded


@replaces(torch, "load")
def torch_load(modern: Function, f: Any, map_location: Any = None, pickle_module: Any = pickle, **kwargs: Any) -> Any:
    """Any pickle was loaded. A program that asks for the safe loader, or brings its own, gets that."""
    if kwargs.get("weights_only") or pickle_module not in (pickle, None):
        return modern(f, map_location, pickle_module if pickle_module is not pickle else None, **kwargs)
    is_judged = kwargs.pop("weights_only", None) is None and TRACING
    start = None if isinstance(f, str | os.PathLike) else f.tell()
    loader = _ProjectLoader()
    loaded = loader.load(f, map_location, **kwargs)
    if is_judged:
        for need in {CONVERTED} if loader.is_converted else _needs(modern, f, start, loaded, kwargs):
            relied("torch-load", need)
    for module in loader.modules:
        _adopt(module)
    return for_torchvision(loaded)


def _needs(modern: Function, f: Any, start: int | None, loaded: Any, options: dict[str, Any]) -> set[str]:
    def rewound() -> Any:
        if start is not None:
            f.seek(start)
        return f

    end = None if start is None else f.tell()
    held = obstacles(rewound())
    needs = set() if held else needs_of_file(lambda: modern(rewound(), "cpu", weights_only=True, **options), loaded)
    if end is not None:
        f.seek(end)
    path = f if start is None else getattr(f, "name", None)
    name = (
        (project.relative_path(os.fspath(path)) or Path(path).name) if isinstance(path, str | os.PathLike) else "FILE"
    )
    advice = (
        f"{name} holds {' and '.join(held)}; run `torch-migrate convert {name}`, and load the new file in its place"
    )
    return {CONVERTED, advice} if held else needs


def _adopt(module: nn.Module) -> None:
    """A loaded layer keeps old rules, like one that the project built."""
    if BUILT_BY_PROJECT not in vars(module) and isinstance(module, _BatchNorm) and not V041:
        module._buffers[COUNTER] = None
        module._version = 1
    vars(module)[BUILT_BY_PROJECT] = True


@replaces(torch, "save", when=TRACING)
def torch_save(modern: Function, obj: Any, *args: Any, **kwargs: Any) -> Any:
    """What it saves tells what a load needs, also one that no run reaches."""
    saved = modern(obj, *args, **kwargs)
    for need in needs_of_object(obj):
        relied("torch-load", need)
    return saved


@replaces(pickle, "dump", "dumps", "load", "loads")
def pickle_with_real_names(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """Called straight from the project, the C pickler would look names up as the project, and find stand-ins."""
    return modern(*args, **kwargs)
