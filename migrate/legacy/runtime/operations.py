"""Old tensor operations: today's, wrapped in the rules registered for their name and in what held for all.

For all operations: results were contiguous; an empty result had no shape; and in 0.3 nothing was 0-dim, and a
Variable or volatile operand made the result one.
"""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from ..tracing import recorder
from . import shadow
from .era import TRACING, V03
from .saved import before_write
from .switches import MISSING, F, Function, old_function, switch_in_module, switch_method
from .tags import TENSOR, VARIABLE, VOLATILE, is_mask, native, note_today, requires_grad, shape_of, tensors_in

_rules: dict[str, list[Function]] = defaultdict(list)
_removed: dict[str, Function] = {}
_keyword_rules: list[Function] = []
old_methods: dict[str, Function] = {}
old_functions: dict[str, Function] = {}

_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor", "lshift", "rshift")
_IN_PLACE_OPERATORS = frozenset({"__setitem__", *(f"__i{name}__" for name in _BINARY)})
_OPERATORS = _IN_PLACE_OPERATORS | {f"__{side}{name}__" for side in ("", "r") for name in _BINARY}
_OPERATORS |= {f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "abs", "invert", "getitem", "len")}
# These are the same in every release, or return no tensor.
_UNCHANGED = frozenset({"numel", "nelement", "item", "data_ptr", "element_size", "is_floating_point", "is_complex"})
_NOT_WRITES = frozenset({"requires_grad_", "detach_", "share_memory_"})
# The other operand lends only its shape or type.
_KIND_FROM_RECEIVER = frozenset({"type_as", "view_as", "expand_as", "reshape_as", "resize_as", "resize_as_", "to"})
# The rest of `torch.nn.functional` returned a Variable even for a Tensor.
_FUNCTIONAL_ON_TENSORS = frozenset(
    f"F.{name}"
    for name in (
        *("sigmoid", "tanh", "softsign", "tanhshrink", "normalize", "linear", "pixel_shuffle", "one_hot"),
        *("cosine_similarity", "pairwise_distance", "binary_cross_entropy_with_logits"),
    )
)
_LOOKED_AT = 4  # enough to get past the `None`s among gradients, without reading all of a `tolist()`
_is_contiguous, _numel, _data_ptr = native.is_contiguous, native.numel, native.data_ptr


def rule(*names: str, when: bool = True) -> Callable[[F], F]:
    """Register `function(modern, *args, **kwargs)` for `"sum"` (the method and the function) or `"F.relu"`.

    `modern` is today's operation inside the rules registered earlier.
    """

    def register(function: F) -> F:
        for name in names if when else ():
            _rules[name].append(function)
        return function

    return register


def removed(*names: str, difference: str = "removed-api", when: bool = True) -> Callable[[F], F]:
    """Register a whole operation that today's torch no longer has."""

    def register(function: F) -> F:
        def operation(*args: Any, out: Any = None, **kwargs: Any) -> Any:
            recorder.relied(difference, f"the old {names[0]} is gone")
            result = function(*args, **kwargs)
            if out is None:
                return result
            for target, value in zip(tensors_in([out]), tensors_in([result]), strict=True):
                target.resize_(value.shape).copy_(value)
            return out

        _removed.update(dict.fromkeys(names if when else (), operation))
        return function

    return register


def keyword_rule(function: F) -> F:
    """Register `function(name, args, kwargs) -> args`, which may edit `kwargs`, for every call with keywords."""
    _keyword_rules.append(function)
    return function


def largest_kind(values: Any) -> int:
    largest = TENSOR
    for value in values:
        if isinstance(value, Tensor):
            kind = value._old_kind or requires_grad(value)  # type: ignore[attr-defined]
        elif isinstance(value, (list, tuple)) and value and not isinstance(value[0], float):
            kind = largest_kind(value)
        else:
            continue
        if kind > largest:
            largest = kind
    return largest


def variable_kind(values: Any) -> int:
    """The kind of a result that 0.3 gave as a Variable even for Tensors."""
    return max(VARIABLE, largest_kind(values)) if V03 else TENSOR


def as_old(result: Any, kind: int, args: tuple[Any, ...] = ()) -> Any:
    """Give an operation's result the form that it had."""
    if not isinstance(result, Tensor):
        return _each_as_old(result, kind, args) if isinstance(result, (tuple, list)) else result
    if args and result is args[0]:
        return result
    rank = result.ndim
    if rank == 0:
        if V03:
            result = note_today(native.unsqueeze(result, 0), scalar=True, mask=is_mask(result))
    elif not _is_contiguous(result):
        result = _contiguous_unless_view(result, args)
    elif rank > 1 and not _numel(result) and not result.is_sparse:
        result = note_today(native.view(result, 0), empty_shape=tuple(shape_of(result)), mask=is_mask(result))
    if kind and kind > result._old_kind:
        result._old_kind = kind
    return result


def _each_as_old(results: Any, kind: int, args: tuple[Any, ...]) -> Any:
    if type(results) is torch.Size or not any(isinstance(item, (Tensor, tuple)) for item in results[:_LOOKED_AT]):
        return results
    items = [as_old(item, kind, args) for item in results]
    return results._make(items) if hasattr(results, "_make") else type(results)(items)


def _contiguous_unless_view(result: Tensor, args: tuple[Any, ...]) -> Any:
    if result.layout is not torch.strided or result._base is not None:
        return result
    if any(t.layout is torch.strided and _data_ptr(t) == _data_ptr(result) for t in tensors_in(args)):
        return result
    return note_today(native.contiguous(result), strides=native.stride(result), mask=is_mask(result))


def without_graph(operation: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if TRACING and torch.is_grad_enabled() and any(map(requires_grad, tensors_in([args, list(kwargs.values())]))):
        recorder.volatile_met_parameter()
    with torch.no_grad():
        return operation(*args, **kwargs)


def _make_volatile(target: Any) -> None:
    """Writing a volatile Variable into another made that one volatile."""
    if target._old_kind == VARIABLE and not requires_grad(target) and not isinstance(target, torch.nn.Parameter):
        target._old_kind = VOLATILE


def lift(name: str, modern: Any) -> Function:
    operation = _removed.get(name, modern)
    for wrapper in _rules.get(name, ()):
        operation = functools.partial(wrapper, operation)
    writes = name in _IN_PLACE_OPERATORS or (name.endswith("_") and not name.endswith("__") and name not in _NOT_WRITES)
    least = VARIABLE if V03 and name.startswith("F.") and name not in _FUNCTIONAL_ON_TENSORS else TENSOR
    from_receiver = name in _KIND_FROM_RECEIVER
    keeps_rank = name in ("tensor", "as_tensor")  # 0.3 had neither, so the caller means today's

    def old(*args: Any, **kwargs: Any) -> Any:
        if kwargs:
            for adapt in _keyword_rules:
                args = adapt(name, args, kwargs)
        if (writes or (kwargs and kwargs.get("inplace"))) and args and isinstance(args[0], Tensor):
            before_write(args[0])
        kind = least
        if V03:
            kind = largest_kind(args[:1] if from_receiver else (*args, *kwargs.values()) if kwargs else args) or least
        if kind == VOLATILE:
            result = without_graph(operation, args, kwargs)
            if writes:
                _make_volatile(args[0])
        else:
            result = operation(*args, **kwargs)
        if (kwargs and "out" in kwargs) or (keeps_rank and result.ndim == 0):
            return result
        return as_old(result, kind, args)

    old.__name__ = old.__qualname__ = name.rpartition(".")[2]
    old.__doc__ = getattr(modern, "__doc__", None)
    if not TRACING or name in _removed:
        return old
    return shadow.compared(name, modern, shadow.audited(name, modern, old, writes) if name in _rules else old, writes)


def install() -> None:
    """Switch every operation. The rules must all be registered by now."""
    bare = {name for name in [*_rules, *_removed] if "." not in name}
    for name in {*dir(Tensor), *bare} - _UNCHANGED:
        modern = inspect.getattr_static(Tensor, name, MISSING)
        is_method = inspect.isfunction(modern) or inspect.ismethoddescriptor(modern)
        public = not name.startswith("_") or name in _OPERATORS or name in bare
        if name in _removed or (public and is_method and callable(modern) and not isinstance(modern, staticmethod)):
            old_methods[name] = lift(name, modern)
            switch_method(Tensor, name, lambda modern, name=name: old_methods[name])
    functions = {*dir(torch._C._VariableFunctions), *torch.functional.__all__, *bare} - _UNCHANGED
    _install_functions(torch, "", [name for name in functions if name in vars(torch) or name in _removed])
    _install_functions(torch.nn.functional, "F.", _defined_in(torch.nn.functional))
    _install_functions(torch.linalg, "linalg.", _defined_in(torch.linalg))
    _install_functions(torch.special, "special.", _defined_in(torch.special))


def _defined_in(module: ModuleType) -> list[str]:
    routines = {name: value for name, value in vars(module).items() if inspect.isroutine(value)}
    return [name for name, value in routines.items() if "torch_function" not in name and name != "boolean_dispatch"]


def _install_functions(module: ModuleType, prefix: str, names: list[str]) -> None:
    def make_old(name: str, modern: Any) -> Any:
        old_functions[prefix + name] = lift(prefix + name, modern)
        old = old_function(module, name, old_functions[prefix + name])
        if isinstance(modern, ModuleType):  # `torch.fft` was a function, and is a module
            vars(old).update({item: getattr(modern, item) for item in modern.__all__})
        return old

    for name in names:
        if not name.startswith("_") and (prefix + name in _removed or inspect.isroutine(vars(module)[name])):
            switch_in_module(module, name, functools.partial(make_old, name))
