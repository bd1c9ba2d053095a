"""Modules and names that were removed, and can be given back."""

import importlib.machinery
import sys
from types import ModuleType
from typing import Any

import torch
import torch.cuda.comm  # these used to come with `import torch`
import torch.nn.backends.thnn
import torch.utils.model_zoo
from torch import Tensor

from .. import project
from ..runtime.operations import old_functions
from ..runtime.switches import provide, provide_lazily, replaces
from ..tracing.recorder import relied


def _module(name: str, **members: Any) -> ModuleType:
    """Registered directly, since an import would also overwrite the function `torch.tensor`."""
    module = sys.modules[name] = ModuleType(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None)
    vars(module).update(members)
    return module


_module("torch.tensor", Tensor=Tensor, _TensorBase=Tensor)
provide(torch, "__version__", project.settings.release.value, "version-test")
provide_lazily(torch, "_six", lambda: importlib.import_module("torch._six"), "torch-internals")


def _function_as_method(name: str) -> None:
    @replaces(Tensor, name)
    def method(modern: None, *args: Any, **kwargs: Any) -> Any:
        relied("renamed-api", f"the method {name} is gone; use torch.{name}")
        return old_functions[name](*args, **kwargs)


for _name in ("ones_like", "zeros_like", "conv_tbc"):
    _function_as_method(_name)
