"""What old torch knew about a tensor and today's does not, kept as attributes on the tensor."""

import inspect
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..tracing.recorder import Visit
from .era import TRACING

# What a tensor was in 0.3. The result of an operation has the largest kind among its operands.
TENSOR, VARIABLE, VOLATILE = range(3)

# Today's methods, reached without the cost of a switch.
native: Any = torch._C.TensorBase
requires_grad = native.requires_grad.__get__
data_of = native.data.__get__
grad_of: Any = inspect.getattr_static(Tensor, "grad").__get__  # the simulated GPU has its own
shape_of = native.shape.__get__


class Today(NamedTuple):
    """How a tensor would differ on today's torch. Kept only while tracing."""

    mask: bool = False  # it would be bool
    scalar: bool = False  # it would be 0-dim
    strides: tuple[int, ...] | None = None  # it would not be contiguous
    empty_shape: tuple[int, ...] | None = None  # it would be, say, 0x4


SAME = Today()


class Notes:
    """Facts that few tensors have. Most describe one object, so a copy starts without them."""

    today = SAME
    peers: tuple[weakref.ref[Tensor], ...] = ()  # other faces of what was one tensor: `Variable(t)`, `t`, `.data`
    data: Tensor | None = None  # 0.3: what `.data` last gave
    is_data = False
    gradient_source: tuple[Tensor, bool] | None = None  # 0.3: what an integer came from, and if gradients pass back
    claims_gradient = False  # an integer leaf that was asked to require a gradient
    made_contiguous = False
    made_contiguous_at: Visit | None = None
    zeroed: tuple[Visit | None, int] | None = None  # the `zero_grad` call, and the version it left
    graph_kept_at: Visit | None = None
    decayed_at: Visit | None = None  # the SGD step that added weight decay to this gradient
    copied_by_dropout: tuple[Visit | None, weakref.ref[Tensor]] | None = None  # today it is that very tensor
    is_split_part = False
    writes: dict[int, tuple[int, Visit, str]] | None = None  # by site; shared by all that share a version today
    swaps: dict[int, tuple[int, Visit, str]] | None = None  # assignments to `.data`, likewise

    def __deepcopy__(self, memo: object) -> "Notes":
        copied = Notes()
        copied.today = self.today
        return copied


_NO_NOTES = Notes()


def kind_of(tensor: Any) -> int:
    kind: int = tensor._old_kind or requires_grad(tensor)
    return kind


def set_kind(tensor: Any, kind: int) -> Any:
    tensor._old_kind = kind
    return tensor


def peek(tensor: Any) -> Notes:
    """The notes, for reading only: tensors that have none share one object."""
    found: Notes = tensor._old_notes
    return found


def notes(tensor: Any) -> Notes:
    """The notes, for writing."""
    if tensor._old_notes is _NO_NOTES:
        tensor._old_notes = Notes()
    return peek(tensor)


def note_today(tensor: Tensor, **changes: Any) -> Tensor:
    if TRACING:
        notes(tensor).today = peek(tensor).today._replace(**changes)
    return tensor


def as_gradient_of(gradient: Any, x: Tensor) -> Any:
    """The gradient of a scalar is one too."""
    return note_today(gradient, scalar=True) if isinstance(gradient, Tensor) and peek(x).today.scalar else gradient


def is_mask(tensor: Tensor) -> bool:
    """Whether these bytes would be bool today. It is known only while tracing."""
    return peek(tensor).today.mask


def tensors_in(values: Any) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from tensors_in(value)


def _pickled_state(tensor: Tensor) -> dict[str, Any] | None:
    """Only plain values, so that a checkpoint loads without this tool."""
    state = {name: value for name, value in vars(tensor).items() if name not in ("_old_notes", "_old_saved")}
    today = peek(tensor).today
    return state | ({"_old_today": (today.mask, today.scalar)} if today.mask or today.scalar else {}) or None


def _restore_today(tensor: Tensor, saved: tuple[bool, bool]) -> None:
    note_today(tensor, mask=saved[0], scalar=saved[1])


for _name, _default in {"_old_kind": TENSOR, "_old_notes": _NO_NOTES, "_old_saved": None}.items():
    setattr(Tensor, _name, _default)
Tensor._old_today = property(fset=_restore_today)  # type: ignore[attr-defined]
set_kind(torch.nn.Parameter, VARIABLE)
Tensor.__getstate__ = _pickled_state  # type: ignore[method-assign, assignment]
