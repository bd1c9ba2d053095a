"""Keywords and defaults that were renamed or dropped."""

from typing import Any

from torch import Tensor

from ..runtime.era import V03
from ..runtime.operations import keyword_rule, old_methods, removed, rule
from ..runtime.switches import Function
from ..tracing.recorder import relied

_INDEXED = ("index_add", "index_add_", "index_copy", "index_copy_", "masked_scatter", "masked_scatter_")
# Old keyword -> today's, by operation.
_RENAMED: dict[str, dict[str, str]] = {
    "chunk": {"n_chunks": "chunks"},
    "copy_": {"source": "other", "src": "other"},
    "matmul": {"tensor2": "other"},
    "narrow": {"dimension": "dim"},
    "normal": {"means": "mean"},
    "resize_as": {"variable": "tensor"},
    "type": {"new_type": "dtype", "t": "dtype"},
    "F.embedding": {"embedding_matrix": "weight"},
    "F.embedding_bag": {"embedding_matrix": "weight", "indices": "input"},
    **{name: {"tensor": "other", "t": "other"} for name in ("view_as", "expand_as", "type_as")},
    **{name: {"tensor": "source", "variable": "source"} for name in _INDEXED},
    **{name: {"source": "src"} for name in ("scatter", "scatter_", "scatter_add", "scatter_add_")},
}
_VALUE_AS_OTHER = frozenset(["add", "sub", "mul", "div", "fmod", "remainder", "eq", "ne", "lt", "le", "gt", "ge"])
_OLD_FIRST = ("source", "tensor", "tensor1", "seq", "sequence")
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
    if not args and (first := next((key for key in _FIRST if key in kwargs), None)):
        if first in _OLD_FIRST:
            relied("changed-arguments", f"the first argument of {name} is no longer called {first}")
        args = (kwargs.pop(first),)
    for old, new in _RENAMED.get(name, {}).items():
        if old in kwargs:
            relied("changed-arguments", f"the keyword {old} of {name} is {new} today")
            kwargs[new] = kwargs.pop(old)
    if "value" in kwargs and name.rstrip("_") in _VALUE_AS_OTHER:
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
