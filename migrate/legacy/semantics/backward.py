"""Starting a backward pass, and the hooks that it calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor

from ..runtime.era import TRACING, V03
from ..runtime.operations import as_old
from ..runtime.switches import Function, replaces
from ..runtime.tags import TENSOR, VARIABLE, VOLATILE, as_gradient_of, kind_of, note_today, notes, peek, requires_grad
from ..tracing.recorder import blame, here, relied
from ..unsupported import stop

_is_off_today = ContextVar("gradient mode is off today", default=False)


def gradient_kind() -> int:
    """What a gradient is while a backward pass runs."""
    return TENSOR if not V03 else VARIABLE if torch.is_grad_enabled() else VOLATILE


def as_variable(value: Any, kind: int, is_scalar: bool = False) -> Any:
    """A view is tagged, since autograd may hand back the very Tensor that the project gave it."""
    if not V03 or not isinstance(value, Tensor) or value.is_sparse:
        return value
    variable = as_old(value[...], kind)
    return note_today(variable, scalar=True) if is_scalar or peek(value).today.scalar else variable


@contextmanager
def graphs_as_before() -> Iterator[None]:
    """Inside a Function. 0.3 had no gradient mode, so Variables that were made in there built graphs of their own."""
    token = _is_off_today.set(_is_off_today.get() or not torch.is_grad_enabled())
    try:
        with torch.set_grad_enabled(V03 or torch.is_grad_enabled()):
            yield
    finally:
        _is_off_today.reset(token)


def _has_graph_today(output: Tensor) -> bool:
    """Whether a leaf is reached other than through a comparison, which stayed in the graph in 0.3."""
    pending: list[Any] = [output.grad_fn]
    seen = set()
    while pending and output.grad_fn is not None:
        node = pending.pop()
        if hasattr(node, "variable"):
            return True
        if node is not None and node not in seen and getattr(node, "passes", True):
            seen.add(node)
            pending.extend(following for following, _ in node.next_functions)
    return output.grad_fn is None


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, Tensor) else list(values)


def _seeds(outputs: Any, gradients: Any, create_graph: bool | None) -> tuple[list[Tensor], list[Any], bool]:
    outputs = _listed(outputs)
    gradients = [None] * len(outputs) if gradients is None else _listed(gradients)
    for output in outputs:
        blame(
            peek(output).graph_kept_at,
            "variable-gradient",
            "the graph was kept because the gradient is a Variable, and is used again; pass retain_graph=True",
        )
    if TRACING and V03 and _is_off_today.get():
        relied("other-difference", "no graph is built inside a Function today; put this under torch.enable_grad()")
    elif TRACING and V03 and not any(map(_has_graph_today, outputs)):
        relied("other-difference", "this depends on its inputs only through a comparison, so today it has no graph")
    if create_graph is None:
        # 0.3 built a graph, and so kept the first one, whenever a gradient was given as a Variable.
        create_graph = V03 and any(gradient is not None and kind_of(gradient) == VARIABLE for gradient in gradients)
        for output in outputs if create_graph else ():
            notes(output).graph_kept_at = here()
    pairs = [scalar_backward(*pair) for pair in zip(outputs, gradients, strict=True)]
    return [output for output, _ in pairs], [gradient for _, gradient in pairs], create_graph


def scalar_backward(output: Tensor, gradient: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """0.3 did not check the gradient's shape."""
    if gradient is None or not V03:
        return output, gradient
    if gradient.shape == output.shape:
        if peek(output).today.scalar != peek(gradient).today.scalar:
            relied("scalar-backward", "the output and its gradient both had shape [1], and today one of them is 0-dim")
        return output, gradient
    relied("scalar-backward", "the gradient has another shape than the output, which raises today")
    first = gradient.reshape(-1)[:1]
    if (gradient == first).all():
        return output, first.expand(output.numel()).reshape(output.shape)
    if gradient.numel() == output.numel() and gradient.shape[-1] == output.shape[-1]:
        return output, gradient.reshape(output.shape)
    stop("backward with an uneven gradient that has another shape than the output")


@replaces(torch.autograd, "backward")
def backward(
    modern: Function,
    variables: Any = None,
    grad_variables: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool | None = None,
    retain_variables: bool | None = None,
    **kwargs: Any,
) -> None:
    if retain_variables is not None:
        relied("changed-arguments", "the keyword retain_variables is retain_graph today")
        retain_graph = retain_variables
    variables, grad_variables = kwargs.pop("tensors", variables), kwargs.pop("grad_tensors", grad_variables)
    outputs, gradients, create_graph = _seeds(variables, grad_variables, create_graph)
    modern(outputs, gradients, retain_graph and bool(retain_graph), bool(create_graph), **kwargs)


@replaces(Tensor, "backward")
def backward_method(modern: Function, x: Tensor, gradient: Any = None, *args: Any, **kwargs: Any) -> None:
    def start(outputs: list[Tensor], gradients: list[Any], *flags: Any, **options: Any) -> None:
        modern(outputs[0], gradients[0], *flags, **options)

    backward(start, x, gradient, *args, **kwargs)


@replaces(torch.autograd, "grad")
def grad(
    modern: Function,
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool | None = None,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    **kwargs: Any,
) -> Any:
    outputs, gradients, create_graph = _seeds(outputs, grad_outputs, create_graph)
    inputs = _listed(inputs)
    if V03 and not only_inputs:
        relied("argument-meaning", "only_inputs=False also filled .grad of the other leaves, and is ignored today")
        others = [leaf for leaf in _leaves(outputs) if all(leaf is not given for given in inputs)]
        if others:
            torch.autograd.backward(outputs, gradients, True, create_graph, inputs=others)
    results = modern(outputs, inputs, gradients, retain_graph, create_graph, allow_unused=allow_unused, **kwargs)
    kind = VARIABLE if create_graph else VOLATILE
    return tuple(as_gradient_of(as_variable(result, kind), x) for result, x in zip(results, inputs, strict=True))


def _leaves(outputs: list[Tensor]) -> list[Tensor]:
    pending: list[Any] = [output.grad_fn for output in outputs]
    seen = set()
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            pending.extend(following for following, _ in node.next_functions)
    return [node.variable for node in seen if hasattr(node, "variable")]


@replaces(Tensor, "register_hook", when=V03)
def hook_gets_variable(modern: Function, x: Tensor, hook: Function) -> Any:
    if not requires_grad(x) and (source := peek(x).gradient_source):
        x = source[0]
    is_scalar = peek(x).today.scalar  # the hook must not hold `x`, which holds the hook
    return modern(x, lambda gradient: hook(as_variable(gradient, gradient_kind(), is_scalar)))


@replaces(torch.autograd, "gradcheck", "gradgradcheck")
def without_newer_checks(modern: Function, *args: Any, **kwargs: Any) -> Any:
    return modern(*args, **{"check_undefined_grad": False} | kwargs)
