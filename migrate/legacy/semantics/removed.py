"""Modules and names that are gone. Those that cannot be reproduced still import, and stop the program when used."""

import collections
import collections.abc
import importlib.abc
import importlib.machinery
import inspect
import math
import sys
import time
from types import ModuleType
from typing import Any, NoReturn

import torch
import torch.cuda.comm  # these used to come with `import torch`
import torch.nn.backends.thnn
import torch.utils.model_zoo
import torch.utils.serialization
from torch import Tensor

from .. import project
from ..runtime.operations import old_functions, old_methods, removed
from ..runtime.switches import provide, replaces
from ..tracing.recorder import relied
from ..unsupported import stop

_GONE = ("torch.legacy", "torch.utils.ffi", "torch.utils.trainer", "torch._thnn", "torch.nn._functions")


class Gone(ModuleType):
    """A removed module, or anything in one."""

    def __getattr__(self, name: str) -> "Gone":
        if name.startswith("__"):
            raise AttributeError(name)
        return Gone(f"{self.__name__}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        stop(self.__name__)

    def __mro_entries__(self, bases: Any) -> NoReturn:
        stop(self.__name__)


class _GoneFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        is_gone = any(name == gone or name.startswith(f"{gone}.") for gone in _GONE)
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_gone else None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> ModuleType:
        return Gone(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is nothing to run: every name in the module is made on demand."""


def _module(name: str, **members: Any) -> ModuleType:
    """Registered directly, since an import would also overwrite the function `torch.tensor`."""
    module = sys.modules[name] = ModuleType(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None)
    vars(module).update(members)
    return module


sys.meta_path.append(_GoneFinder())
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
for _name in ("load_lua", "T7Reader", "read_lua_file"):
    provide(torch.utils.serialization, _name, Gone(f"torch.utils.serialization.{_name}"))
provide(torch.autograd, "StochasticFunction", Gone("torch.autograd.StochasticFunction"))
provide(torch.utils.model_zoo, "HASH_REGEX", torch.hub.HASH_REGEX, "renamed-api")
provide(torch, "zero", lambda x: x.zero_(), "renamed-api")
provide(torch, "bernoulli_", lambda *args: old_methods["bernoulli_"](*args), "renamed-api")
provide(torch, "pin_memory", lambda x: old_methods["pin_memory"](x), "renamed-api")
for _name in ("get_rank", "get_world_size"):
    provide(torch.utils.data.distributed, _name, getattr(torch.distributed, _name, None), "renamed-api")


def _function_as_method(name: str) -> None:
    @replaces(Tensor, name)
    def method(modern: None, *args: Any) -> Any:
        relied("renamed-api")
        return old_functions[name](*args)


for _name in ("ones_like", "zeros_like", "conv_tbc"):
    _function_as_method(_name)


@removed("reinforce")
def reinforce(x: Tensor, reward: Any) -> NoReturn:
    stop("Variable.reinforce")


# What the standard library of the time still had.
for _name in collections.abc.__all__:
    provide(collections, _name, getattr(collections.abc, _name), "removed-api")
provide(time, "clock", time.process_time, "removed-api")
provide(inspect, "getargspec", lambda function: _ArgSpec(*inspect.getfullargspec(function)[:4]), "removed-api")
_ArgSpec = collections.namedtuple("_ArgSpec", ["args", "varargs", "keywords", "defaults"])
