"""The layers of the models that the project builds."""

import functools
import sys
from types import FrameType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from ....differences.libraries.torchvision import CHILDREN, POOLING
from ... import project
from ...runtime.era import V041
from ...runtime.marks import BUILT_BY_PROJECT, replaces_when_marked
from ...runtime.switches import Function, replaces
from ...tracing.recorder import note_construction, relied_where_built
from ..stand_ins import helper

# Plain attributes of a model's last pooling:
_SIDES = "_sides_in_and_out"  # at which it agrees with today's
_WIDTH = "_width_of_head"  # what the next linear layer takes, if the model's own forward has run


def restore(torchvision: Any) -> None:
    models = torchvision.models
    for family, sides in {
        models.ResNet: (7, 1),
        models.VGG: (7, 7),
        models.AlexNet: (6, 6),
        models.Inception3: (8, 1),
        models.DenseNet: None,
    }.items():
        family.__init__ = _building_old(family.__init__, sides)
        replaces_when_marked(family, "forward", when=sides is not None)(_forward)
    replaces((models.VGG, models.AlexNet, models.Inception3), "children", "named_children")(_children)
    replaces_when_marked((nn.AvgPool2d, nn.Identity), "forward")(_pool)
    replaces_when_marked(_BatchNorm, "_load_from_state_dict", when=not V041)(_load_without_counter)


def _building_old(modern: Function, sides: tuple[int, int] | None) -> Function:
    """No switch would do, since `models.__dict__[name]()` is a usual way to build one."""

    @functools.wraps(modern)
    def initialise(self: Any, /, *args: Any, **kwargs: Any) -> None:
        modern(self, *args, **kwargs)
        caller: FrameType | None = sys._getframe(1)
        while caller and caller.f_globals.get("__name__", "").startswith("torchvision."):
            caller = caller.f_back
        if project.is_calling(caller):
            _make_old(self, sides)

    return initialise


def _make_old(model: Any, sides: tuple[int, int] | None) -> None:
    helper(CHILDREN.helpers["model"])(model)
    for layer in model.modules():
        if isinstance(layer, _BatchNorm) and not V041:
            layer.num_batches_tracked, layer._version = None, 1
            vars(layer)[BUILT_BY_PROJECT] = True
    if sides:
        vars(model.avgpool)[_SIDES] = sides
        for part in (model, model.avgpool):
            vars(part)[BUILT_BY_PROJECT] = True
            note_construction(part)


def _children(modern: Function, self: nn.Module) -> Any:
    relied_where_built(self, CHILDREN.rule, CHILDREN.name)
    return modern(self)


def _forward(modern: Function, self: Any, x: Tensor) -> Any:
    head = self.fc if hasattr(self, "fc") else self.classifier
    layers = head.modules() if isinstance(head, nn.Module) else ()
    vars(self.avgpool)[_WIDTH] = next((layer.in_features for layer in layers if isinstance(layer, nn.Linear)), None)
    return modern(self, x)


def _pool(modern: Function, self: nn.Module, x: Tensor) -> Any:
    side, pooled = vars(self).get(_SIDES, (None, None))
    if side is None or x.shape[-2:] == (side, side):
        return modern(self, x)
    was_too_small = pooled == 1 and min(x.shape[-2:]) < side
    if was_too_small or vars(self).get(_WIDTH) == x.size(1) * pooled**2:  # that raised, so the caller means today's
        return nn.functional.adaptive_avg_pool2d(x, pooled)
    relied_where_built(self, POOLING.rule, POOLING.name)
    return modern(self, x)


def _load_without_counter(modern: Function, self: _BatchNorm, *args: Any, **kwargs: Any) -> None:
    """torchvision loads its weights with today's method, which expects the counter."""
    counter = self.num_batches_tracked
    self.num_batches_tracked = torch.tensor(0) if counter is None and self.track_running_stats else counter
    try:
        modern(self, *args, **kwargs)
    finally:
        self.num_batches_tracked = None if counter is None else self.num_batches_tracked
