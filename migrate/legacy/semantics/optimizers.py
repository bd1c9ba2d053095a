"""Optimisers, zeroing and clipping. Steps went through `.data`, so autograd never saw them."""

import functools
import math
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn, optim

from .. import project
from ..runtime.era import TRACING, V03, V040
from ..runtime.marks import BUILT_BY_PROJECT, mark_instances
from ..runtime.saved import log_write
from ..runtime.switches import Function, provide, replaces
from ..runtime.tags import data_of, grad_of, notes, peek, requires_grad
from ..tracing.recorder import blame, here, relied, relied_through
from .variables import DECAYED, blame_if_still_zeroed

_DEFAULT_EPS = 1e-8
_NOTICED_CHANGE = 0.01  # in the length of an update
_EARLY_STEPS = 32  # after which it is looked for only as the count doubles
_MODERN_OPTIONS = ("maximize", "decoupled_weight_decay", "differentiable", "capturable", "fused")


def _parameters(optimizer: optim.Optimizer) -> list[Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


@replaces((optim.Optimizer, nn.Module), "zero_grad")
def zero_grad(modern: Function, self: Any, set_to_none: bool | None = None) -> None:
    """Gradients became zeros, not `None`, so momentum and decay kept moving idle parameters."""
    if set_to_none:
        modern(self, True)
        return
    visit = here() if set_to_none is None else None
    for parameter in self.parameters() if isinstance(self, nn.Module) else _parameters(self):
        gradient = grad_of(parameter)
        if gradient is None:
            continue
        if requires_grad(gradient) or gradient.is_sparse:  # the `.data` of a sparse tensor is a copy
            gradient = parameter.grad = torch.zeros_like(gradient)
        else:
            data_of(gradient).zero_()
        if TRACING:
            notes(gradient).zeroed, notes(gradient).decayed_at = (visit, gradient._version), None


def _with_gradients(optimizer: optim.Optimizer) -> Iterator[tuple[dict[str, Any], Any, Any, Any]]:
    for group in optimizer.param_groups:
        for parameter in group["params"]:
            if (gradient := grad_of(parameter)) is not None:
                yield (
                    group,
                    optimizer.state[parameter] if _has_state(group) else {},
                    data_of(parameter),
                    data_of(gradient),
                )


def _has_state(group: dict[str, Any]) -> bool:
    return bool(group.get("momentum", True))


def _sgd(optimizer: optim.Optimizer) -> None:
    for group, state, weights, direction in _with_gradients(optimizer):
        if group["weight_decay"]:
            direction.add_(weights, alpha=group["weight_decay"])  # into `.grad` itself
        if momentum := group["momentum"]:
            velocity = state.get("momentum_buffer")
            if velocity is None:
                velocity = state["momentum_buffer"] = torch.zeros_like(weights).add_(direction)
            else:
                velocity.mul_(momentum).add_(direction, alpha=1 - group["dampening"])
            direction = direction.add(velocity, alpha=momentum) if group["nesterov"] else velocity
        weights.add_(direction, alpha=-float(group["lr"]))


def _adam(optimizer: optim.Optimizer) -> None:
    """`eps` was added before the bias correction, so it weighed more in early steps."""
    for group, state, weights, gradient in _with_gradients(optimizer):
        if not state:
            averages = ["exp_avg", "exp_avg_sq", *(["max_exp_avg_sq"] if group.get("amsgrad") else [])]
            state.update(step=0, **{name: torch.zeros_like(weights) for name in averages})
        state["step"] += 1
        (first, second), step = group["betas"], float(state["step"])
        if group["weight_decay"]:
            gradient = gradient.add(weights, alpha=group["weight_decay"])
        mean = state["exp_avg"].mul_(first).add_(gradient, alpha=1 - first)
        square = state["exp_avg_sq"].mul_(second).addcmul_(gradient, gradient, value=1 - second)
        if group.get("amsgrad"):
            square = torch.maximum(state["max_exp_avg_sq"], square, out=state["max_exp_avg_sq"])
        size = float(group["lr"]) * math.sqrt(1 - second**step) / (1 - first**step)
        weights.addcdiv_(mean, square.sqrt().add_(group["eps"]), value=-size)


def _unchanged_step(modern: Function, optimizer: optim.Optimizer, *closure: Any) -> Any:
    """Today's algorithm, which wants its counters as tensors where they used to be numbers."""
    counters = () if isinstance(optimizer, optim.LBFGS | optim.SparseAdam) else ("step", "eta", "mu")
    _convert_counters(optimizer, counters, lambda number: torch.tensor(float(number), device="cpu"))
    with torch.autograd.grad_mode._unsafe_preserve_version_counter(tuple(_parameters(optimizer))):
        result = modern(optimizer, *closure)
    _convert_counters(optimizer, counters[:1], int)
    return result


def _convert_counters(optimizer: optim.Optimizer, names: Iterable[str], convert: Function) -> None:
    for state in optimizer.state.values():
        state.update({name: convert(state[name]) for name in names if name in state})


def _switch_step(optimizer_class: Any, algorithm: Function | None) -> None:
    modern = optimizer_class.step
    while getattr(modern, "hooked", False):
        modern = modern.__wrapped__

    def old_step(self: optim.Optimizer, closure: Function | None = None) -> Any:
        if TRACING:
            _trace_step(self)
        if algorithm is None or any(group.get(option) for group in self.param_groups for option in _MODERN_OPTIONS):
            return _unchanged_step(modern, self, closure)
        with torch.enable_grad():
            loss = closure() if closure else None
        algorithm(self)
        if TRACING and isinstance(self, optim.Adam):
            _trace_eps(self)
        return loss

    hooked_old, hooked_modern = map(optim.Optimizer.profile_hook_step, (old_step, modern))

    @functools.wraps(modern)
    def step(self: optim.Optimizer, *args: Any, **kwargs: Any) -> Any:
        is_old = BUILT_BY_PROJECT in vars(self) or project.is_calling(sys._getframe(1))  # the mark is not pickled
        return (hooked_old if is_old else hooked_modern)(self, *args, **kwargs)

    vars(step)["hooked"] = True  # or torch would wrap it in the step hooks again
    optimizer_class.step = step


def _trace_step(optimizer: optim.Optimizer) -> None:
    for group in optimizer.param_groups:
        is_sgd = isinstance(optimizer, optim.SGD)
        for parameter in group["params"]:
            gradient = grad_of(parameter)
            if gradient is None:
                continue
            log_write(parameter, "step-before-backward")
            if not is_sgd or group["momentum"] or group["weight_decay"]:
                blame_if_still_zeroed(gradient)
            if is_sgd and group["weight_decay"]:
                _trace_decayed_gradient(gradient)
            _trace_counter(optimizer, parameter)


def _trace_eps(adam: optim.Adam) -> None:
    squares = torch.zeros(2, dtype=torch.float64)  # of the update just made, and of today's
    for group in adam.param_groups:
        for state in filter(None, map(adam.state.get, group["params"])):
            if (step := int(state["step"])) <= _EARLY_STEPS or step.bit_count() == 1:
                root = state["exp_avg_sq"].sqrt()
                for side, eps in enumerate((group["eps"], group["eps"] * (1 - group["betas"][1] ** step) ** 0.5)):
                    squares[side] += float((state["exp_avg"] / (root + eps)).square().sum()) * float(group["lr"]) ** 2
    old, today = squares.sqrt().tolist()
    if today > old * (1 + _NOTICED_CHANGE) or any(group["eps"] > _DEFAULT_EPS for group in adam.param_groups):
        relied_through(adam, "adam-eps", "Adam added eps before the bias correction, and adds it afterwards today")


def _trace_decayed_gradient(gradient: Tensor) -> None:
    """It matters only if the gradient is read, or stepped on again, before it is zeroed."""
    blame(peek(gradient).decayed_at, "weight-decay-grad", DECAYED)
    notes(gradient).decayed_at = here()


def _trace_counter(optimizer: optim.Optimizer, parameter: Tensor) -> None:
    """A plain number is a problem today only if the project put it there."""
    expected, count = vars(optimizer).setdefault("_counts", {}), optimizer.state.get(parameter, {}).get("step", 0.0)
    if isinstance(count, int) and count != expected.get(id(parameter)):
        relied("adam-state", "the step count in the state is an int, and must be a tensor today")
    expected[id(parameter)] = int(count) + 1


@replaces((optim.Adam, optim.Adamax, optim.SparseAdam), "__init__")
def adam_betas(modern: Function, self: optim.Optimizer, *args: Any, **kwargs: Any) -> None:
    kwargs.update(zip(("params", "lr", "betas"), args, strict=False))
    if "betas" in kwargs:
        if isinstance(self, optim.Adam) and not all(isinstance(beta, float) for beta in kwargs["betas"]):
            relied("adam-betas", "both betas must be floats today")
        kwargs["betas"] = tuple(map(float, kwargs["betas"]))
    kwargs.update(zip(("eps", "weight_decay", "amsgrad"), args[3:], strict=False))
    modern(self, **kwargs)


@replaces(optim.SGD, "__init__", when=V03)
def negative_learning_rate(
    modern: Function, self: optim.SGD, params: Any, lr: Any = 1e-3, *args: Any, **kw: Any
) -> None:
    """It was the short way to ascend."""
    modern(self, params, abs(lr), *args, **kw)
    if lr < 0:
        relied("changed-arguments", "SGD refuses a negative learning rate today; pass its size and maximize=True")
        for group in (self.defaults, *self.param_groups):
            group["lr"] = lr if group["lr"] == -lr else group["lr"]


_UNCHANGED = (optim.Adadelta, optim.Adagrad, optim.Adamax, optim.ASGD, optim.LBFGS, optim.RMSprop, optim.Rprop)
_ALGORITHMS: dict[type, Function | None] = {optim.SGD: _sgd, optim.Adam: _adam, optim.SparseAdam: None}
for _class, _algorithm in (_ALGORITHMS | dict.fromkeys(_UNCHANGED)).items():
    _switch_step(_class, _algorithm)
    mark_instances(_class)

# `torch.optim` deletes the names of its submodules.
for _class in (optim.Optimizer, *_ALGORITHMS, *_UNCHANGED):
    provide(optim, _class.__module__.rpartition(".")[2], sys.modules[_class.__module__], "renamed-api")


@replaces(nn.utils, "clip_grad_norm", "clip_grad_norm_")
def clip_grad_norm(modern: Function, parameters: Any, max_norm: float, norm_type: Any = 2, **kwargs: Any) -> Any:
    """The norm came back as a float, and a NaN norm left the gradients alone."""
    parameters = [parameters] if isinstance(parameters, Tensor) else parameters
    gradients = [data_of(gradient) for gradient in map(grad_of, parameters) if gradient is not None]
    total = nn.utils.get_total_norm([g.coalesce().values() if g.is_sparse else g for g in gradients], float(norm_type))
    if (factor := float(max_norm) / (float(total) + 1e-6)) < 1:
        for gradient in gradients:
            gradient.mul_(factor)
    if total.isnan():
        relied("other-difference", "a norm that was NaN left the gradients alone, and makes them all NaN today")
    if gradients and (V040 or (not V03 and float(norm_type) == math.inf)):
        return total
    relied("clip-grad-norm", "the norm was a float, and is a 0-dim tensor today")
    return float(total)


replaces(nn.utils.clip_grad, "clip_grad_norm", "clip_grad_norm_")(clip_grad_norm)
