"""`Variable`, its flags, and the tensor that it wrapped."""

import sys
import warnings
import weakref
from typing import Any

import torch
from torch import Tensor

from .. import project, rewriting
from ..runtime.era import TRACING, V03
from ..runtime.operations import rule
from ..runtime.saved import log_write, writes_of
from ..runtime.switches import Function, provide, replaces, switch_property
from ..runtime.tags import (
    SAME,
    VARIABLE,
    VOLATILE,
    as_gradient_of,
    data_of,
    grad_of,
    kind_of,
    native,
    note_today,
    notes,
    peek,
    requires_grad,
    set_kind,
    shape_of,
)
from ..tracing.recorder import blame, relied
from .types import StandIn, pickle_by_name, tensor_class, tested

INTEGER = "an integer tensor can no longer require gradients"
DECAYED = "this step added the weight decay into .grad, which is used again before it is zeroed; today it does not"


class VariableType(StandIn):
    def __call__(
        cls, data: Any = None, requires_grad: bool = False, volatile: bool = False, name: str | None = None
    ) -> Tensor:
        if data is None:
            data = torch.empty(0)
        if not isinstance(data, Tensor):
            raise RuntimeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
        variable = alias(data)
        _link(data, variable)
        if peek(data).is_data:
            notes(variable).data = data
        if TRACING:
            notes(variable).writes = writes_of(data)  # today the two would share a version
        if V03:
            set_kind(variable, VOLATILE if volatile else VARIABLE)
        if requires_grad:
            _set_requires_grad(variable, True)
        return variable

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, Tensor) and tested(not V03 or bool(kind_of(value)), True)

    def __subclasscheck__(cls, other: type) -> bool:
        return isinstance(other, VariableType) or issubclass(other, Tensor)


Variable = VariableType("Variable", (), {"public_name": "torch.autograd.Variable", "__module__": "torch.autograd"})
pickle_by_name(VariableType)
provide(torch.autograd, "Variable", Variable)
provide(torch.autograd, "variable", sys.modules["torch.autograd.variable"])
provide(sys.modules["torch.autograd.variable"], "Variable", Variable)


def _old_type(value: Any) -> Any:
    kind = type(value)
    if kind is Tensor and V03:
        relied("type-test", "type() told Variables and dtypes apart, and is Tensor for all today")
        return Variable if kind_of(value) else tensor_class(value)
    if kind.__module__ != "torch.return_types":
        return kind
    relied("type-test", "this result was a plain tuple, and is of a subclass today; use isinstance")
    return tuple


rewriting.old_builtins[id(type)] = _old_type


def alias(x: Tensor) -> Tensor:
    """The same data outside the graph, with a version of its own: autograd does not see writes to it."""
    data: Tensor = data_of(x)
    found = notes(data)
    found.peers, found.today = (weakref.ref(x),), peek(x).today
    return data


def _data(x: Tensor) -> Tensor:
    """In 0.3 it was one object for as long as the Variable held it."""
    data = peek(x).data
    if data is None or kind_of(data) or not _same_view(data, x):
        data = notes(x).data = alias(x)
        notes(data).is_data = True
    elif TRACING:  # today this one is new, and shares a version with nothing
        notes(data).today, notes(data).writes = peek(x).today, None
    return data


def _link(tensor: Tensor, variable: Tensor) -> None:
    notes(tensor).peers = (*(peer for peer in peek(tensor).peers if peer() is not None), weakref.ref(variable))
    notes(variable).peers += tuple(peer for peer in peek(tensor).peers[:1] if peer() is not variable)


def _set_data(x: Tensor, data: Tensor) -> None:
    log_write(x, "data-swap")
    if requires_grad(x) and x.is_leaf and not (data.is_floating_point() or data.is_complex()):
        relied("integer-parameter", INTEGER)
        x.requires_grad, notes(x).claims_gradient = False, True
    replace_data(x, data)
    if peek(data).is_data and peek(x).data is not data:
        _link(data, x)
        notes(x).data = data
    if TRACING and (peek(data).today != SAME or peek(x).today != SAME):
        notes(x).today = peek(data).today


def replace_data(x: Tensor, data: Tensor) -> None:
    if requires_grad(x) and x.is_leaf and x.shape != data.shape and not x.is_sparse:
        # Only a change of type makes autograd forget the shape that it expects this leaf's gradient to have.
        x.data = data.new_empty(0, dtype=torch.float16 if x.dtype is not torch.float16 else torch.float32)
    x.data = data


@rule("resize_", "resize_as_", "set_", "squeeze_", "unsqueeze_", "t_", "transpose_")
def data_resize(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """A Variable, its `.data` and the tensor it was made from were one object, so they changed shape together."""
    peers = _peers(x)
    result = modern(x, *args, **kwargs)
    for peer in peers:
        if not _same_view(peer, x):
            relied("data-resize", "this also reshaped the Variable or Tensor that shares its data, and no longer does")
            replace_data(peer, data_of(x))
    return result


def _peers(x: Tensor) -> list[Tensor]:
    found = [x]
    for tensor in found:
        for reference in peek(tensor).peers:
            peer = reference()
            if peer is not None and all(peer is not known for known in found) and _same_view(peer, x):
                found.append(peer)
    return found[1:]


def _same_view(a: Tensor, b: Tensor) -> bool:
    if a.is_sparse or b.is_sparse or native.untyped_storage(a) is not native.untyped_storage(b):
        return False
    return _layout(a) == _layout(b)


def _layout(x: Tensor) -> tuple[Any, ...]:
    return x.dtype, shape_of(x), native.stride(x), native.storage_offset(x)


@rule("zero_", "add_", "sub_", "mul_", "div_", "copy_")
def sparse_data_write(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    """Today such a write can give `.data` new indices and values, which the tensor that it came from does not see."""
    if not x.is_sparse:
        return modern(x, *args, **kwargs)
    faces = (reference() for reference in peek(x).peers)
    peers = [peer for peer in faces if peer is not None and _same_entries(peer, x)]
    result = modern(x, *args, **kwargs)
    for peer in peers:
        if not _same_entries(peer, x):
            relied("sparse-data-write", "this also changed the sparse tensor whose data it is, and no longer does")
            peer.data = data_of(x)
    return result


def _same_entries(a: Tensor, b: Tensor) -> bool:
    if not (a.is_sparse and b.is_sparse) or a._nnz() != b._nnz():
        return False
    return not a._nnz() or _same_view(a._values(), b._values())


def _grad(x: Tensor) -> Any:
    """In 0.3 a gradient was a volatile Variable, unless it had a graph of its own."""
    gradient = grad_of(x) if x.is_leaf or x.retains_grad else _quiet_grad(x)
    if gradient is None:
        return None
    if TRACING:
        as_gradient_of(gradient, x)
        blame_if_still_zeroed(gradient)
        blame(peek(gradient).decayed_at, "weight-decay-grad", DECAYED)
    if V03 and not gradient._old_kind:
        set_kind(gradient, VARIABLE if requires_grad(gradient) else VOLATILE)
    return gradient


def _quiet_grad(x: Tensor) -> Any:
    with warnings.catch_warnings(action="ignore"):  # asking a non-leaf drew no warning
        return grad_of(x)


def blame_if_still_zeroed(gradient: Tensor) -> None:
    zeroed = peek(gradient).zeroed
    if zeroed and zeroed[1] == gradient._version:
        blame(
            zeroed[0],
            "zero-grad",
            "a gradient that zero_grad left at zero is used, and is None today; pass set_to_none=False",
        )


def _set_grad(x: Tensor, gradient: Tensor | None) -> None:
    if V03 and gradient is not None and gradient.shape != x.shape and gradient.numel() == x.numel():
        relied("assignment-shape", "the gradient matches its tensor only by the number of elements, which raises today")
        gradient = gradient.reshape(x.shape)
    x.grad = gradient


def _requires_grad(x: Tensor) -> bool:
    return bool(requires_grad(x) or peek(x).claims_gradient or peek(x).gradient_source)


def _set_requires_grad(x: Tensor, wanted: bool) -> None:
    if V03:
        set_kind(x, VARIABLE if wanted else kind_of(x))
        if not x.is_floating_point():
            if wanted:
                relied("integer-parameter", INTEGER)
            notes(x).claims_gradient = bool(wanted)
            return
    x.requires_grad = bool(wanted)


def _assign_requires_grad(x: Tensor, wanted: Any) -> None:
    if not isinstance(wanted, bool):
        relied("argument-checks", "requires_grad must be a bool today")
    _set_requires_grad(x, wanted)


def _set_volatile(x: Tensor, volatile: bool) -> None:
    if V03:
        set_kind(x, VOLATILE if volatile else VARIABLE)


switch_property(Tensor, "data", _data if V03 else alias, _set_data)
switch_property(Tensor, "grad", _grad, _set_grad)
switch_property(Tensor, "volatile", lambda x: kind_of(x) == VOLATILE, _set_volatile)
if V03:
    switch_property(Tensor, "requires_grad", _requires_grad, _assign_requires_grad)


@rule("detach", when=TRACING)
def share_version(modern: Function, x: Tensor) -> Any:
    result = modern(x)
    notes(result).writes = writes_of(x)
    return result


@rule("detach_", when=V03)
def detach_view(modern: Function, x: Tensor) -> Any:
    set_kind(x, kind_of(x))
    if x._base is None:
        return modern(x)
    if requires_grad(x):
        relied("changed-arguments", "detach_ on a view raises today; assign the result of detach()")
        torch._C._swap_tensor_impl(x, native.detach(x))
    return x


@replaces(Tensor, "__deepcopy__")
def copy_without_gradient(modern: Function, x: Tensor, memo: dict[int, Any]) -> Any:
    result = modern(x, memo)
    if grad_of(result) is not None:
        relied("other-difference", "deepcopy left the gradient behind, and copies it today; set .grad to None")
    result.grad = None
    return result


def _new_parameter(cls: type, data: Any = None, requires_grad: bool = True) -> Any:
    is_integer = isinstance(data, Tensor) and not (data.is_floating_point() or data.is_complex())
    if not (requires_grad and is_integer and project.is_calling(sys._getframe(1))):
        parameter = _modern_new(cls, data, requires_grad)
        return note_today(parameter, scalar=True) if isinstance(data, Tensor) and peek(data).today.scalar else parameter
    relied("integer-parameter", INTEGER)
    parameter = _modern_new(cls, data, False)
    notes(parameter).claims_gradient = True
    return parameter


_modern_new: Any = torch.nn.Parameter.__new__
if V03:
    torch.nn.Parameter.__new__ = staticmethod(_new_parameter)  # type: ignore[method-assign]
