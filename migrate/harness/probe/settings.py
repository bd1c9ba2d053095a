# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="var-annotated"
"""The settings of optimisers, schedulers and layers. Many act too slowly to show in a short run."""

import numbers
import weakref
from collections import defaultdict

from .patching import wrap

_NOT_SETTINGS = ("params", "lr", "initial_lr", "old_eps", "foreach", "fused", "capturable", "differentiable")
_OF_SCHEDULERS = ("gamma", "step_size", "T_max", "eta_min", "factor", "patience", "threshold", "cooldown", "min_lrs")
_OF_LAYERS = ("momentum", "dropout", "max_norm", "margin", "ignore_index", "negative_slope")
_MODES = {"min": -1, "max": 1}


def _numbers(name, value):
    if isinstance(value, numbers.Real):
        return [(name, float(value))]
    if isinstance(value, (list, tuple)):
        return [pair for index, item in enumerate(value) for pair in _numbers("%s[%d]" % (name, index), item)]
    return []


def of_optimiser(optimiser):
    """By name: the least and the largest value, and the mean over all weights."""
    found = defaultdict(list)
    for group in optimiser.param_groups:
        weight = sum(parameter.numel() for parameter in group["params"] if parameter.requires_grad)
        # A port that keeps Adam's old `eps` rescales it at every step.
        for name, value in dict(group, eps=group.get("old_eps", group.get("eps"))).items():
            for key, number in _numbers(name, value) if weight and name not in _NOT_SETTINGS else ():
                found[key].append((number, weight))
    return {
        name: [min(pairs)[0], max(pairs)[0], sum(n * weight for n, weight in pairs) / sum(w for _, w in pairs)]
        for name, pairs in found.items()
    }


def of_layer(module):
    if not any(kind.__module__.startswith("torch.nn.") for kind in type(module).__mro__[:-2]):
        return {}
    kinds = " ".join(kind.__name__ for kind in type(module).__mro__)
    names = _OF_LAYERS + ("eps",) * ("Norm" in kinds) + ("p",) * ("Dropout" in kinds)
    return dict(pair for name in names for pair in _numbers(name, vars(module).get(name)))


class Schedulers(object):
    def __init__(self):
        self._built = []  # a reference to each, and the epoch at which it was built

    def install(self):
        module = __import__("torch.optim.lr_scheduler", fromlist=["StepLR"])
        for name in ("StepLR", "MultiStepLR", "ExponentialLR", "CosineAnnealingLR", "ReduceLROnPlateau"):
            if hasattr(module, name):
                wrap(getattr(module, name), "__init__", self._on_new_scheduler)

    def _on_new_scheduler(self, original, scheduler, *args, **kwargs):
        original(scheduler, *args, **kwargs)
        self._built = [entry for entry in self._built if entry[0]() is not None] + [(weakref.ref(scheduler), [])]

    def of(self, optimiser):
        """The class and the settings of each scheduler of `optimiser`."""
        for reference, first_epoch in self._built:
            scheduler = reference()
            if scheduler is not None and getattr(scheduler, "optimizer", None) is optimiser:
                first_epoch[:] = first_epoch or [scheduler.last_epoch]
                yield type(scheduler).__name__, _of_scheduler(scheduler, scheduler.last_epoch != first_epoch[0])


def _of_scheduler(scheduler, has_moved):
    state = vars(scheduler)
    found = dict(pair for name in _OF_SCHEDULERS for pair in _numbers(name, state.get(name)))
    found.update(_numbers("mode", _MODES.get(state.get("mode"))))
    if "milestones" in state:
        name = "epochs to each milestone" if has_moved else "milestones"
        found[name] = [float(milestone - scheduler.last_epoch) for milestone in sorted(set(state["milestones"]))]
    elif "step_size" in state and has_moved:
        found["epochs to the next decay"] = float(-scheduler.last_epoch % state["step_size"])
    return found
