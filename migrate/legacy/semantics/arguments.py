"""Keywords and defaults that were renamed or dropped."""

from typing import Any

from torch import Tensor

from ...differences import TensorKeyword, entries
from ..runtime.era import V03
from ..runtime.operations import keyword_rule, old_methods, removed, rule
from ..runtime.switches import Function
from ..tracing.recorder import relied

_RENAMED: dict[str, list[TensorKeyword]] = {}
for _entry in entries(TensorKeyword):
    for _operation in _entry.operations:
        _RENAMED.setdefault(_operation, []).append(_entry)
_OLD_FIRST = ("source", "tensor")
_FIRST = ("input", "tensors", "data", *_OLD_FIRST)
# Rules take these by position.
_SECOND = {
    "split": ("split_size", "split_size_or_sections"),
    "chunk": ("chunks",),
    "copy_": ("other",),
    "dot": ("other",),
}


@keyword_rule
def changed_keywords(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    if kwargs.get("out", ...) is None:
        del kwargs["out"]
    for entry in _RENAMED.get(name, ()):
        if entry.old in kwargs:
            relied(entry.rule, f"the keyword {entry.old} of {name} is {entry.new} today")
            kwargs[entry.new] = kwargs.pop(entry.old)
    if not args and (first := next((key for key in _FIRST if key in kwargs), None)):
        if first in _OLD_FIRST:
            relied("changed-arguments", f"the first argument of {name} is no longer called {first}")
        args = (kwargs.pop(first),)
    if "value" in kwargs and name.rstrip("_") in ("add", "sub"):
        relied("changed-arguments", f"{name} has no keyword value today")
        kwargs["alpha" if "other" in kwargs or len(args) > 1 else "other"] = kwargs.pop("value")
    for key in _SECOND.get(name, ()):
        if key in kwargs:
            args = (*args, kwargs.pop(key))
    return args


@keyword_rule
def async_keyword(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    if "async" in kwargs:
        relied("async-keyword", "async is a reserved word today; the keyword is non_blocking")
        kwargs["non_blocking"] = bool(kwargs.pop("async"))
    return args


@rule("copy_", when=V03)
def copy_without_broadcast(modern: Function, x: Tensor, other: Tensor, *args: Any, **kwargs: Any) -> Any:
    if "broadcast" in kwargs:
        relied("changed-arguments", "copy_ has no keyword broadcast today")
        other = other if kwargs.pop("broadcast") else other.reshape(x.shape)
    return modern(x, other, *args, **kwargs)


@rule("multinomial", when=V03)
def one_sample(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Any:
    if not args and "num_samples" not in kwargs:
        relied("changed-arguments", "multinomial drew one sample by default, and needs num_samples today")
        args = (1,)
    return modern(x, *args, **kwargs)


@rule("normal", "bernoulli", when=V03)
def samples_leave_the_graph(modern: Function, *args: Any, **kwargs: Any) -> Any:
    return modern(*args, **kwargs).detach()


@removed("masked_copy_", difference="renamed-api")
def masked_copy_(x: Tensor, mask: Tensor, source: Tensor) -> Any:
    return old_methods["masked_scatter_"](x, mask, source)


@removed("masked_copy", difference="renamed-api")
def masked_copy(x: Tensor, mask: Tensor, source: Tensor) -> Any:
    return old_methods["masked_scatter"](x, mask, source)
