"""`nn.Module` itself. Layers that the project builds are marked, and keep old rules whoever calls them."""

import copy
import functools
from sys import _getframe
from typing import Any

import torch
from torch import Tensor, nn

from .. import project
from ..runtime import shadow
from ..runtime.era import TRACING, V03
from ..runtime.marks import BUILT_BY_PROJECT, mark_instances
from ..runtime.operations import as_old, largest_kind, without_graph
from ..runtime.saved import before_write
from ..runtime.switches import Function, replaces
from ..runtime.tags import TENSOR, VOLATILE, peek, requires_grad, tensors_in
from ..tracing import recorder
from ..tracing.recorder import relied
from .gradients import keep_single_gradient
from .recurrent import PackedSequence, to_modern, to_old

_modern_call: Any = nn.Module.__call__


def _subclasses(root: type) -> set[type]:
    return {root}.union(*map(_subclasses, root.__subclasses__()))


def mark_torch_layers() -> None:
    """Called after the layers' rules on `__init__` are registered, so that the mark is set before they run."""
    layers = [layer for layer in _subclasses(nn.Module) if layer.__module__.startswith("torch.nn.")]
    mark_instances(*(layer for layer in layers if "__init__" in vars(layer)))
    # The project may also call `forward` itself, as `super().forward(x)` does.
    replaces(tuple(layer for layer in layers if "forward" in vars(layer)), "forward")(_as_operation)


def _call(self: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
    """To the project, a module that it did not write is one more operation."""
    if project.wrote(self.forward) or not (BUILT_BY_PROJECT in self.__dict__ or project.is_calling(_getframe(1))):
        return _modern_call(self, *args, **kwargs)
    return _as_operation(_modern_call, self, *args, **kwargs)


def _as_operation(modern: Function, self: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
    is_layer = TRACING and not self._modules and not isinstance(self, nn.modules.loss._Loss)
    if is_layer and not project.wrote(self.forward) and any(map(_is_other_today, tensors_in(args))):
        old = functools.partial(_old_call, modern)
        return shadow.compared("nn.Module", _harmless_forward, old, False)(self, *args, **kwargs)
    return _old_call(modern, self, *args, **kwargs)


def _is_other_today(x: Tensor) -> bool:
    return bool(peek(x).today.strides or peek(x).today.scalar)


def _old_call(modern: Function, self: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
    if self.__dict__.get("inplace") and args and isinstance(args[0], Tensor):
        before_write(args[0])
    kind = largest_kind((*args, *kwargs.values())) if V03 else TENSOR
    packed = bool(args) and isinstance(args[0], PackedSequence) and isinstance(self, nn.RNNBase)
    if packed:
        args = (to_modern(args[0]), *args[1:])
    if kind == VOLATILE:
        if TRACING and torch.is_grad_enabled() and any(map(requires_grad, self.parameters())):
            recorder.volatile_met_parameter()
        result = without_graph(modern, (self, *args), kwargs)
    else:
        result = modern(self, *args, **kwargs)
    if self.__dict__.get("sparse") and isinstance(result, Tensor):
        keep_single_gradient(result)
    if packed:
        return to_old(result[0], kind), as_old(result[1], kind)
    return as_old(result, kind, args)


def _harmless_forward(module: nn.Module, *args: Any, **kwargs: Any) -> Any:
    """Today's `forward`, without hooks and without touching running statistics."""
    twin = copy.copy(module)
    vars(twin)["_buffers"] = {name: None if b is None else b.clone() for name, b in module._buffers.items()}
    return twin.forward(*args, **kwargs)


nn.Module.__call__ = _call  # type: ignore[method-assign]


@replaces(nn.Module, "add_module", "register_parameter", "register_buffer")
def module_name_dots(modern: Function, self: nn.Module, name: str, *args: Any, **kwargs: Any) -> Any:
    if not V03 or not isinstance(name, str) or "." not in name:
        return modern(self, name, *args, **kwargs)
    relied("module-name-dots", "the name of a module, parameter or buffer may not hold a dot today")
    stand_in = name.replace(".", "\0")
    modern(self, stand_in, *args, **kwargs)
    for members in (self._modules, self._parameters, self._buffers):
        if stand_in in members:
            members[name] = members.pop(stand_in)  # type: ignore[assignment]
    return None


@replaces(nn.Sequential, "__init__", when=V03)
def dotted_names_in_sequential(modern: Function, self: nn.Sequential, *args: Any) -> None:
    if len(args) != 1 or not isinstance(args[0], dict):
        modern(self, *args)
        return
    modern(self)
    for name, module in args[0].items():
        module_name_dots(nn.Module.add_module, self, name, module)


@replaces(nn.Module, "train")
def any_value_as_mode(modern: Function, self: nn.Module, mode: Any = True) -> Any:
    if not isinstance(mode, bool):
        relied("argument-checks", "the mode of train must be a bool today")
    return modern(self, bool(mode))


@replaces(nn.Module, "named_parameters")
def memo_before_prefix(modern: Function, self: nn.Module, *args: Any, **kwargs: Any) -> Any:
    if "memo" in kwargs or (args and not isinstance(args[0], str)):
        relied("changed-arguments", "the first argument of named_parameters was memo, which is gone")
        memo, args = (kwargs.pop("memo"), args) if "memo" in kwargs else (args[0], args[1:])
        return ((name, p) for name, p in modern(self, *args, **kwargs) if not memo or p not in memo)
    return modern(self, *args, **kwargs)


@replaces(nn.ParameterList, "append", "extend")
def parameter_keyword(modern: Function, self: nn.ParameterList, *args: Any, **kwargs: Any) -> Any:
    renamed = [kwargs.pop(name) for name in ("parameter", "parameters") if name in kwargs]
    if renamed:
        relied("changed-arguments", "the keywords parameter and parameters of ParameterList are value and values today")
    return modern(self, *args, *renamed, **kwargs)
