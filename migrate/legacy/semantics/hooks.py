"""A module's hooks. A backward hook sees the gradients of the operands of the module's last operation."""

import copy
import re
from typing import Any

import torch
from torch import nn

from ..runtime.era import V03
from ..runtime.operations import as_old, variable_kind
from ..runtime.switches import Function, replaces
from ..runtime.tags import TENSOR
from ..tracing.recorder import Visit, blame, here
from ..unsupported import stop
from .backward import gradient_kind

# By the start of the name of its node in the graph.
_SAME_OPERANDS = re.compile(
    r"Convolution|\w+BatchNorm|Relu|Threshold|Hardtanh|LeakyRelu|Elu|Sigmoid|Tanh|Softmax|LogSoftmax|Softplus|Mm"
    r"|(Adaptive)?(Max|Avg)Pool[23]D|Upsample"
)
_CHANGED = "grad_input belongs to the module's last internal operation, which can have other operands today"


class _Hook:
    __slots__ = ("hook", "registered_at")  # torch copies a `__dict__` over that of its own wrapper

    def __init__(self, hook: Function, registered_at: Visit | None = None) -> None:
        self.hook, self.registered_at = hook, registered_at

    def __reduce__(self) -> Any:
        return copy.copy, (self.hook,)  # a saved model holds the bare hook

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Hook":
        return type(self)(copy.deepcopy(self.hook, memo), self.registered_at)


class _ForwardHook(_Hook):
    def __call__(self, module: nn.Module, *values: Any) -> Any:
        kind = variable_kind(values)
        return self.hook(module, *(as_old(value, kind) for value in values))


class _BackwardHook(_Hook):
    def __call__(self, module: nn.Module, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> Any:
        node = torch._C._current_autograd_node().name()
        if not _SAME_OPERANDS.match(node):
            blame(self.registered_at, "backward-hook", _CHANGED)
        if node.startswith("Addmm") and _is_summed_over_rows(inputs[0], outputs[0]):
            return self._with_expanded_bias(module, inputs, outputs)
        if isinstance(module, nn.Linear) and module.bias is not None and "View" in node:
            return self._with_bias_added_last(module, inputs, outputs)
        if isinstance(module, nn.Dropout) and inputs[1:] == (None,):  # today's mask is an operand
            given = self._call(module, inputs[:1], outputs)
            return given and (*given, None)
        return self._call(module, inputs, outputs)

    def _call(self, module: nn.Module, *gradients: tuple[Any, ...]) -> Any:
        kind = gradient_kind() if V03 else TENSOR
        return self.hook(module, *(as_old(each, kind) for each in gradients))

    def _with_expanded_bias(self, module: nn.Module, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> Any:
        given = self._call(module, (outputs[0], *inputs[1:]), outputs)
        return given and (given[0].sum_to_size(inputs[0].shape), *given[1:])

    def _with_bias_added_last(self, module: nn.Linear, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> Any:
        given = self._call(module, (outputs[0], outputs[0] if module.bias.requires_grad else None), outputs)
        if given and given[1] is not None and not torch.equal(*given):
            stop("a backward hook that gives a Linear layer's product and bias different gradients, on no matrix,")
        return given and (given[0].reshape(inputs[0].shape),)


def _is_summed_over_rows(bias: Any, output: Any) -> bool:
    return bias is not None and output is not None and bias.shape != output.shape


@replaces(nn.Module, "register_forward_hook", "register_forward_pre_hook", when=V03)
def forward_hook(modern: Function, self: nn.Module, hook: Function, **kwargs: Any) -> Any:
    return modern(self, _ForwardHook(hook), **kwargs)


@replaces(nn.Module, "register_backward_hook")
def backward_hook(modern: Function, self: nn.Module, hook: Function) -> Any:
    return modern(self, _BackwardHook(hook, here()))
