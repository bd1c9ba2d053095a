"""Tensor types, and the tests for them. In 0.3 each dtype had a class of its own, and Variable was another."""

import copyreg
import pkgutil
from typing import Any

import torch
from torch import Tensor

from ..runtime.era import V03
from ..runtime.operations import as_old, old_methods
from ..runtime.switches import Function, replaces, switch_in_module
from ..runtime.tags import TENSOR, is_mask, kind_of
from ..tracing.recorder import relied
from .factories import constructor_arguments
from .gradients import sparse_gradient

TYPE_NAMES = [f"{name}Tensor" for name in ("Float", "Double", "Half", "Long", "Int", "Short", "Char", "Byte")]


class StandIn(type):
    """A class that today's torch lacks. Its "instances" are plain tensors.

    Its C-level name is the public one, which is what `Tensor.type` and `set_default_tensor_type` look at.
    """

    public_name: str

    @property
    def __name__(cls) -> str:  # type: ignore[override]
        return cls.__qualname__.rpartition(".")[2]

    def __repr__(cls) -> str:
        return f"<class '{cls.public_name}'>"

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return old_methods.get(name) or getattr(Tensor, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        setattr(Tensor, name, value)  # a method that the project adds must reach the real tensors


class TensorType(StandIn):
    modern: Any

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if vars(cls).get("is_sparse"):
            return sparse_gradient(cls.modern, *args, **kwargs)
        if V03 and len(args) == 1 and isinstance(args[0], Tensor):
            args = (_read_as_a_sequence(cls, args[0]),)
        return as_old(cls.modern(*constructor_arguments(args), **kwargs), TENSOR)

    def __instancecheck__(cls, value: Any) -> bool:
        if not isinstance(value, Tensor):
            return False
        old = value.type() == old_name(cls) and not (V03 and kind_of(value))
        return tested(old, isinstance(value.bool() if is_mask(value) else value, cls.modern))

    def __getattr__(cls, name: str) -> Any:
        if name not in ("is_cuda", "is_sparse"):
            return super().__getattr__(name)
        relied("cuda-default-type", f"torch.Tensor.{name} told of the default tensor type, and is always true today")
        return getattr(torch.empty(0), name)

    def __eq__(cls, other: object) -> bool:
        """0.3's `torch.Tensor` was another name for the default type."""
        return isinstance(other, TensorType) and old_name(cls) == old_name(other)

    def __hash__(cls) -> int:
        return hash(old_name(cls))


def _read_as_a_sequence(kind: TensorType, data: Tensor) -> Tensor:
    """A constructor took a Tensor from the other device as it would a list."""
    wants_gpu = old_name(kind).startswith("torch.cuda.")
    if data.is_cuda == wants_gpu:
        return data
    relied("mixed-devices", "this constructor copied a tensor from the other device, and raises today; use to()")
    return data.cuda() if wants_gpu else data.cpu()


def old_name(kind: TensorType) -> str:
    return torch.empty(0).type() if kind.modern is Tensor else kind.public_name


def tested(old: bool, today: bool) -> bool:
    if old != today:
        relied("type-test", f"this test of a tensor's class was {old}, and is {today} today")
    return old


def pickle_by_name(metaclass: type[StandIn]) -> None:
    copyreg.pickle(metaclass, lambda cls: (pkgutil.resolve_name, (":".join(cls.public_name.rsplit(".", 1)),)))


_by_name: dict[str, TensorType] = {}


def _tensor_type(modern: Any) -> Any:
    if modern is not Tensor and not isinstance(modern, type(torch.FloatTensor)):
        return modern
    name = f"{modern.__module__}.{modern.__name__}"
    if name not in _by_name:
        fields = {"modern": modern, "public_name": name, "__module__": modern.__module__}
        if modern is not Tensor:
            fields |= {field: getattr(modern, field) for field in ("dtype", "is_cuda", "is_sparse", "layout")}
        _by_name[name] = TensorType(name, (), fields)
    return _by_name[name]


pickle_by_name(TensorType)
for _module in (torch, torch.cuda, torch.sparse, torch.cuda.sparse):
    for _name in TYPE_NAMES:
        if hasattr(_module, _name):
            switch_in_module(_module, _name, _tensor_type)
if V03:
    switch_in_module(torch, "Tensor", _tensor_type)


def tensor_class(value: Tensor) -> Any:
    """The class of a 0.3 Tensor."""
    return _by_name.get(value.type(), Tensor)


@replaces(torch, "is_tensor", when=V03)
def is_tensor(modern: Function, obj: Any) -> bool:
    return bool(modern(obj)) and tested(not kind_of(obj), True)


@replaces(torch, "typename")
def typename(modern: Function, o: Any) -> Any:
    if V03 and type(o) is Tensor and kind_of(o):
        relied("type-test", "typename named the class Variable, and names the dtype today")
        return "torch.autograd.variable.Variable"
    return modern(o)
