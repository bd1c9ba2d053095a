"""Modules and names that were removed, and can be given back."""

import collections
import collections.abc
import importlib.machinery
import inspect
import math
import sys
import time
from types import ModuleType
from typing import Any

import torch
import torch.cuda.comm  # these used to come with `import torch`
import torch.nn.backends.thnn
import torch.utils.model_zoo
from torch import Tensor

from .. import project
from ..runtime.operations import old_functions, old_methods
from ..runtime.switches import provide, replaces
from ..tracing.recorder import relied


def _module(name: str, **members: Any) -> ModuleType:
    """Registered directly, since an import would also overwrite the function `torch.tensor`."""
    module = sys.modules[name] = ModuleType(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None)
    vars(module).update(members)
    return module


_module("torch.tensor", Tensor=Tensor, _TensorBase=Tensor)
_six = _module(
    "torch._six",
    PY2=False,
    PY3=True,
    inf=math.inf,
    nan=math.nan,
    string_classes=(str, bytes),
    int_classes=int,
    imap=map,
    container_abcs=collections.abc,
)
provide(torch, "__version__", project.settings.release.value, "version-test")
provide(torch, "_six", _six, "removed-api")
provide(torch.utils.model_zoo, "HASH_REGEX", torch.hub.HASH_REGEX, "renamed-api")
provide(torch, "zero", lambda x: x.zero_(), "renamed-api")
provide(torch, "bernoulli_", lambda *args: old_methods["bernoulli_"](*args), "renamed-api")
provide(torch, "pin_memory", lambda x: old_methods["pin_memory"](x), "renamed-api")
for _name in ("get_rank", "get_world_size"):
    provide(torch.utils.data.distributed, _name, getattr(torch.distributed, _name, None), "renamed-api")


def _function_as_method(name: str) -> None:
    @replaces(Tensor, name)
    def method(modern: None, *args: Any) -> Any:
        relied("renamed-api", f"the method {name} is gone; use torch.{name}")
        return old_functions[name](*args)


for _name in ("ones_like", "zeros_like", "conv_tbc"):
    _function_as_method(_name)


# What the standard library of the time still had.
for _name in collections.abc.__all__:
    provide(collections, _name, getattr(collections.abc, _name), "removed-stdlib")
provide(time, "clock", time.process_time, "removed-stdlib")
provide(inspect, "getargspec", lambda function: _ArgSpec(*inspect.getfullargspec(function)[:4]), "removed-stdlib")
_ArgSpec = collections.namedtuple("_ArgSpec", ["args", "varargs", "keywords", "defaults"])
