"""Custom autograd Functions, in the instance style and the static one.

The project subclasses a plain class. One real Function carries each call through today's autograd.
"""

import functools
import sys
from typing import Any

import torch
from torch import Tensor

from .. import project
from ..runtime.era import V03
from ..runtime.operations import as_old, variable_kind, without_graph
from ..runtime.switches import Function as Callable
from ..runtime.switches import provide
from ..runtime.tags import TENSOR, VARIABLE, VOLATILE, peek
from ..tracing.recorder import Visit, blame, here, relied, statement_here
from .backward import as_variable, gradient_kind, graphs_as_before
from .variables import alias


class Function:
    """Also the context that static `forward` and `backward` receive."""

    needs_input_grad: tuple[bool, ...] = ()
    to_save: tuple[Any, ...] = ()
    dirty_tensors: tuple[Tensor, ...] = ()
    non_differentiable: tuple[Tensor, ...] = ()
    saved_tensors: tuple[Any, ...] = ()
    saved_variables: tuple[Any, ...] = ()
    _defined_at: Visit | None = None  # the project's class that derives from torch's, where most cures belong

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __init_subclass__(cls) -> None:
        if project.is_calling(sys._getframe(1)) and cls._defined_at is None:
            cls._defined_at = statement_here()

    def __call__(self, *inputs: Any) -> Any:
        _relied(self, "legacy-function", "an autograd Function can no longer be built and then called")
        return _Call(self, self.forward, self.backward, on_tensors=True).run(inputs)

    @classmethod
    def apply(cls, *inputs: Any) -> Any:
        context = object.__new__(cls)
        forward, backward = functools.partial(cls.forward, context), functools.partial(cls.backward, context)
        return _Call(context, forward, backward, on_tensors=False).run(inputs)

    def forward(self, *inputs: Any) -> Any:
        raise NotImplementedError

    def backward(self, *gradients: Any) -> Any:
        raise NotImplementedError

    def save_for_backward(self, *tensors: Any) -> None:
        self.to_save = tensors

    def mark_dirty(self, *tensors: Tensor) -> None:
        self.dirty_tensors = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        self.non_differentiable = tensors

    def mark_shared_storage(self, *pairs: Any) -> None:
        relied(
            "removed-api", "mark_shared_storage is gone; drop the call, as autograd finds shared storage by itself"
        )  # today's autograd finds shared storage by itself


def _relied(function: Function, difference: str, detail: str) -> None:
    blame(function._defined_at or here(), difference, detail)


class InplaceFunction(Function):
    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace


def once_differentiable(backward: Callable) -> Callable:
    @functools.wraps(backward)
    def on_tensors(context: Any, *gradients: Any) -> Any:
        with torch.no_grad(), graphs_as_before():
            return backward(context, *map(_unwrapped, gradients))

    return on_tensors


def _unwrapped(value: Any) -> Any:
    return as_old(alias(value), TENSOR) if isinstance(value, Tensor) else value


class _Call:
    """One application. With `on_tensors`, the instance style, `backward` too works outside the graph."""

    def __init__(self, context: Function, forward: Callable, backward: Callable, on_tensors: bool) -> None:
        self.context, self.old_forward, self.old_backward, self.on_tensors = context, forward, backward, on_tensors
        self.shapes: list[torch.Size | None] = []
        self.scalars: list[bool] = []  # which outputs are 0-dim today
        self.zeros: dict[int, Callable] = {}  # in the instance style, a gradient of `None` counted as zeros

    def run(self, inputs: tuple[Any, ...]) -> Any:
        kind = variable_kind(inputs)
        bridge: Any = _Bridge.apply
        results = without_graph(bridge, (self, *inputs), {}) if kind == VOLATILE else bridge(self, *inputs)
        return as_old(results, kind)

    def forward(self, ctx: Any, inputs: tuple[Any, ...]) -> Any:
        context = self.context
        context.needs_input_grad = ctx.needs_input_grad[1:]
        self.shapes = [value.shape if isinstance(value, Tensor) else None for value in inputs]
        self.zeros = {
            position: functools.partial(torch.zeros, value.shape, dtype=value.dtype, device=value.device)
            for position, value in enumerate(inputs)
            if isinstance(value, Tensor)
        }
        given = [_unwrapped(value) for value in inputs] if V03 or self.on_tensors else inputs
        with graphs_as_before():
            results = self.old_forward(*given)
        outputs = results if isinstance(results, tuple) else (results,)
        self.scalars = [isinstance(output, Tensor) and peek(output).today.scalar for output in outputs]
        originals = {id(face): value for face, value in zip(given, inputs, strict=True)}
        dirty = {id(tensor): originals[id(tensor)] for tensor in context.dirty_tensors}
        ctx.mark_dirty(*dirty.values())
        ctx.mark_non_differentiable(*context.non_differentiable)
        ctx.save_for_backward(*(originals.get(id(tensor), tensor) for tensor in context.to_save))
        context.to_save = context.dirty_tensors = context.non_differentiable = ()
        if isinstance(results, tuple):
            return tuple(dirty.get(id(result), result) for result in results)
        return dirty.get(id(results), results)

    def backward(self, ctx: Any, gradients: tuple[Any, ...]) -> tuple[Any, ...]:
        context, saved = self.context, ctx.saved_tensors
        context.needs_input_grad = ctx.needs_input_grad[1:]
        context.saved_variables = tuple(as_variable(tensor, VARIABLE) for tensor in saved) if V03 else saved
        context.saved_tensors = tuple(map(_unwrapped, saved)) if V03 or self.on_tensors else saved
        given = [
            as_variable(each, gradient_kind(), scalar) for each, scalar in zip(gradients, self.scalars, strict=True)
        ]
        if self.on_tensors:
            given = list(map(_unwrapped, given))
        try:
            with graphs_as_before():
                results = self.old_backward(*given)
        finally:
            context.saved_variables = context.saved_tensors = ()
        results = list(results) if isinstance(results, tuple) else [results]
        while len(results) > len(self.shapes) and results[-1] is None:
            results.pop()
        if len(results) != len(self.shapes):
            raise RuntimeError(
                f"{type(context).__name__} returned {len(results)} gradients for {len(self.shapes)} inputs"
            )
        for position, needed in enumerate(context.needs_input_grad):
            if needed and results[position] is None and self.on_tensors:
                _relied(
                    context, "other-difference", "backward returns None, which counted as zeros, and no longer does"
                )
                results[position] = self.zeros[position]()
        return tuple(map(self.fitted, results, self.shapes, context.needs_input_grad))

    def fitted(self, gradient: Any, shape: torch.Size | None, is_needed: bool) -> Any:
        """A returned gradient was not checked."""
        if gradient is None or shape is None:
            if gradient is not None:
                _relied(
                    self.context,
                    "other-difference",
                    "backward returns a gradient for what is no tensor, which raises today",
                )
            return None
        if gradient.shape == shape or gradient.numel() != shape.numel():
            return gradient
        if is_needed and gradient.shape[-len(shape) :] != shape:  # today's sum over leading ones does the same
            _relied(
                self.context,
                "other-difference",
                "backward returns a gradient of another shape than its input, which raises today",
            )
        return gradient.reshape(shape)


class _Bridge(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: _Call, *inputs: Any) -> Any:
        ctx.call = call
        return call.forward(ctx, inputs)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return None, *ctx.call.backward(ctx, gradients)


_module = sys.modules["torch.autograd.function"]
provide(torch.autograd, "Function", Function)
provide(_module, "Function", Function)
provide(_module, "InplaceFunction", InplaceFunction)
provide(_module, "once_differentiable", once_differentiable)
provide(_module, "traceable", lambda function_class: function_class, "removed-api")
