"""While tracing, find out whether an operation cares that an operand would be different today.

Today a mask is bool, a 0.3 scalar is 0-dim, a result keeps its operand's strides and an empty one has a shape.
Today's operation is tried on copies that differ in one such way at a time. If it disagrees with the old result,
the site relied on that difference. If not, its result shows how the old result would differ in turn.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..tracing.recorder import here
from .switches import Function
from .tags import SAME, Today, kind_of, note_today, peek, set_kind, tensors_in

_RAISED: Any = object()
_NEVER_TRIED = frozenset(
    {"backward", "register_hook", "retain_grad", "requires_grad_", "detach_", "share_memory_", "is_contiguous"}
    | {"apply_", "map_", "map2_", "set_"}
)
_VALUES_UNDEFINED = frozenset({"new", "new_empty", "empty_like", "resize_", "resize_as_"})
_READS_MEMORY = frozenset({"stride", "storage", "resize_", "resize_as_", "as_strided"})  # else strides change no value
_WIDENING = frozenset({"sum", "prod", "cumsum", "cumprod", "trace"})
_NAMES = {
    "mask": ("mask-arithmetic", {"numpy": "mask-to-numpy", "type_as": "mask-as-type", "type": "type-test"}),
    "scalar": ("scalar-rank", {"cat": "scalar-cat", "stack": "scalar-cat"}),
    "strides": ("noncontiguous-view", {}),
    "empty_shape": ("empty-test", {"cat": "empty-cat"}),
}
_TODAY = {
    "mask": "comes from a comparison, and is bool today",
    "scalar": "had shape [1], and is 0-dim today",
    "strides": "is no longer contiguous",
    "empty_shape": "is empty, and keeps its dimensions today",
}
# A second call would draw again, or the result is no function of the operands' values.
_NOT_REPEATABLE = re.compile("rand|normal|bernoulli|multinomial|dropout|^(cuda|cpu|to|type|pin_memory|get_device)$")


def audited(name: str, modern: Function, old: Function, writes: bool) -> Function:
    """The net under the rules: where the old result is not today's and none of them said so, that is recorded too.

    It doubles the work, so it is done the first, second, fourth and so on time that a site runs.
    """
    if name in _NEVER_TRIED or _NOT_REPEATABLE.search(name):
        return old
    runs: Counter[int] = Counter()

    def operation(*args: Any, **kwargs: Any) -> Any:
        visit = here()
        if visit is None or "out" in kwargs or "device" in kwargs:
            return old(*args, **kwargs)
        runs[visit.site] += 1
        if runs[visit.site].bit_count() > 1 or not all(map(_is_as_today, tensors_in([args, list(kwargs.values())]))):
            return old(*args, **kwargs)
        if any(isinstance(arg, Iterator) for arg in args):
            return old(*args, **kwargs)
        today = _try(modern, args, kwargs, None, writes or name.startswith("F."))
        result = old(*args, **kwargs)
        if not visit.differences:
            if today is _RAISED:
                visit.relied("other-difference", f"{_spelled(name)} took these arguments, and raises today")
            elif name not in _VALUES_UNDEFINED and not _is_same(name, args[0] if result is None else result, today):
                visit.relied("other-difference", f"{_spelled(name)} gives another result for these arguments today")
        return result

    return operation


def _is_as_today(operand: Tensor) -> bool:
    """`compared` has the others."""
    return not peek(operand).today.mask and operand.numel() > 0 and not operand.is_sparse


def _is_same(name: str, old: Any, new: Any) -> bool:
    """Apart from what the notes on a tensor follow: a mask's dtype, a scalar's rank and an empty tensor's shape."""
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(_is_same(name, *pair) for pair in zip(old, new, strict=True))
    if not isinstance(old, Tensor) or not isinstance(new, Tensor) or old.is_sparse:
        return True
    if old.numel() != new.numel() or (old.numel() > 1 and old.shape != new.shape):
        return False
    if old.numel() and new.dtype not in (old.dtype, torch.bool) and name not in _WIDENING:
        return False
    flat = [tensor.detach().reshape(-1).cpu().double() for tensor in (old, new)]
    return torch.allclose(flat[0], flat[1], rtol=1e-3, atol=1e-4, equal_nan=True)


def _spelled(name: str) -> str:
    words = {"__getitem__": "this subscript", "__setitem__": "this assignment", "nn.Module": "this layer"}
    return words.get(name, "this operation" if name.startswith("__") else name)


def compared(name: str, modern: Function, old: Function, writes: bool) -> Function:
    if name in _NEVER_TRIED:
        return old

    def operation(*args: Any, **kwargs: Any) -> Any:
        operands = list(tensors_in((*args, *kwargs.values()) if kwargs else args))
        for operand in operands:  # a plain loop, as nearly every operation of a trace leaves here
            if peek(operand).today != SAME or not operand.numel():
                break
        else:
            return old(*args, **kwargs)
        aspects = [aspect for aspect in Today._fields if any(getattr(peek(t).today, aspect) for t in operands)]
        has_empty = any(operand.numel() == 0 for operand in operands)
        visit = here() if aspects or has_empty else None
        if visit is None:
            return old(*args, **kwargs)
        copy_all = writes or "out" in kwargs or bool(kwargs.get("inplace")) or name.startswith(("F.", "nn."))
        trials = {aspect: _try(modern, args, kwargs, aspect, copy_all) for aspect in aspects}
        known = len(visit.differences)
        try:
            result = old(*args, **kwargs)
        except Exception:
            if has_empty and _try(modern, args, kwargs, "empty_shape", copy_all) is not _RAISED:
                visit.relied("empty-raises", f"{_spelled(name)} raised for an empty tensor, and passes today")
            raise
        explained = len(visit.differences) > known
        if not writes and "out" not in kwargs and isinstance(result, Tensor) and args and result is args[0]:
            result = _apart_if_converted(result, trials)
        outcome = args[0] if name == "__setitem__" else result
        for aspect, trial in trials.items():
            if trial is not _RAISED and _agrees(name, aspect, outcome, trial):
                _inherit(aspect, outcome, trial, operands)
            elif not explained:
                effect = "raises" if trial is _RAISED else "gives another result"
                detail = f"an operand {_TODAY[aspect]}, so {_spelled(name)} {effect}"
                visit.relied(_difference(name, aspect, writes, args), detail)
        return result

    return operation


def _apart_if_converted(same: Tensor, trials: dict[str, Any]) -> Any:
    """`mask.byte()` and `x.contiguous()` had nothing to do, but today they do, so the result needs its own notes."""
    mask, strided = trials.get("mask"), trials.get("strides")
    to_bytes = isinstance(mask, Tensor) and mask.dtype != torch.bool
    if not to_bytes and not (isinstance(strided, Tensor) and strided.is_contiguous()):
        return same
    return set_kind(same[...], kind_of(same))


def _difference(name: str, aspect: str, writes: bool, args: tuple[Any, ...]) -> str:
    if aspect == "scalar":
        if name in ("__getitem__", "__setitem__"):
            return "scalar-subscript" if peek(args[0]).today.scalar else "element-as-index"
        if writes:
            return "scalar-in-place"
    default, by_operation = _NAMES[aspect]
    return by_operation.get(name, default)


def _try(modern: Function, args: tuple[Any, ...], kwargs: dict[str, Any], aspect: str | None, copy_all: bool) -> Any:
    has_gpu = torch.cuda._initialized  # a simulated one never is
    devices = {t.device.index for t in tensors_in(args) if t.is_cuda and has_gpu}
    with torch.no_grad(), torch.random.fork_rng(sorted(devices)), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            twins = _twin(args, aspect, copy_all)
            result = modern(*twins, **{key: _twin(value, aspect, copy_all) for key, value in kwargs.items()})
        except Exception:
            return _RAISED
    return twins[0] if result is None and twins else result


def _twin(value: Any, aspect: str | None, copy: bool) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_twin(item, aspect, copy) for item in value)
    if not isinstance(value, Tensor):
        return value
    today = peek(value).today
    if not aspect or not getattr(today, aspect):
        return value.detach().clone() if copy else value.detach()
    if aspect == "mask":
        return value.bool()
    if aspect == "scalar" and value.numel() == 1:
        return value.reshape(()).clone()
    if aspect == "strides" and today.strides and len(today.strides) == value.ndim and 0 not in today.strides:
        return value.new_empty_strided(value.shape, today.strides).copy_(value)
    if aspect == "empty_shape" and today.empty_shape and value.numel() == 0:
        return value.new_empty(today.empty_shape)
    return value.detach().clone()


def _agrees(name: str, aspect: str, old: Any, new: Any) -> bool:
    if aspect == "strides":
        return name not in _READS_MEMORY
    if isinstance(old, list | tuple):
        same_length = isinstance(new, list | tuple) and len(old) == len(new)
        return same_length and all(_agrees(name, aspect, *pair) for pair in zip(old, new, strict=True))
    if isinstance(old, np.ndarray):
        return bool(old.dtype == new.dtype and (old.shape == new.shape or aspect != "scalar"))
    if not isinstance(new, Tensor):
        is_same = old == new if isinstance(old, int | float | str) else True
        return bool(is_same) and not (name == "tolist" and isinstance(new, bool))  # a file would hold True for 1
    if not isinstance(old, Tensor):
        return aspect != "mask" or (new.numel() == 1 and bool(old == new.item()))
    if aspect != "mask":
        both_empty = old.numel() == new.numel() == 0
        return both_empty or old.shape == new.shape or (new.ndim == 0 and old.shape == (1,))
    if new.dtype not in (old.dtype, torch.bool) and name not in _WIDENING:
        return False
    if name in _VALUES_UNDEFINED or old.is_sparse:
        return True
    flat = [tensor.detach().reshape(-1).cpu().double() for tensor in (old, new)]
    return old.numel() == new.numel() and torch.allclose(flat[0], flat[1], equal_nan=True)


def _inherit(aspect: str, old: Any, new: Any, operands: list[Tensor]) -> None:
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        for pair in zip(old, new, strict=False):
            _inherit(aspect, *pair, operands)
    elif isinstance(old, Tensor) and isinstance(new, Tensor) and not old.is_sparse:
        if any(old is operand for operand in operands):
            return
        differs = {
            "mask": new.dtype == torch.bool and old.dtype == torch.uint8,
            "scalar": new.ndim == 0 and old.ndim == 1,
            "strides": None if new.is_contiguous() or new.shape != old.shape else new.stride(),
            "empty_shape": tuple(new.shape) if new.numel() == 0 and new.ndim > 1 else None,
        }[aspect]
        if differs or peek(old).today != SAME:
            note_today(old, **{aspect: differs})
