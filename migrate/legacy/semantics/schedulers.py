"""Learning-rate schedules: the first `step()` began epoch 0, and each rate came from the epoch alone."""

import math
from typing import Any

from torch.optim import lr_scheduler as schedulers

from ..runtime.era import TRACING
from ..runtime.marks import mark_instances, replaces_when_marked
from ..runtime.switches import Function, replaces
from ..tracing.recorder import relied


def _cosine(self: Any, base: float, epoch: int) -> Any:
    return self.eta_min + (base - self.eta_min) * (1 + math.cos(math.pi * epoch / self.T_max)) / 2


def _multi_step(self: Any, base: float, epoch: int) -> Any:
    passed = self.milestones.elements() if hasattr(self.milestones, "elements") else self.milestones
    return base * self.gamma ** sum(milestone <= epoch for milestone in passed)


_RATES: dict[type, Function] = {
    schedulers.StepLR: lambda self, base, epoch: base * self.gamma ** (epoch // self.step_size),
    schedulers.MultiStepLR: _multi_step,
    schedulers.ExponentialLR: lambda self, base, epoch: base * self.gamma**epoch,
    schedulers.CosineAnnealingLR: _cosine,
}


def _closed_form(scheduler_class: type, rate: Function) -> None:
    @replaces_when_marked(scheduler_class, "get_lr")
    def get_lr(modern: Function, self: Any) -> list[float]:
        if not self._get_lr_called_within_step and self.last_epoch > 0:
            relied(
                "scheduler-arguments",
                "get_lr() gave the current rate, and decays it once more today; use get_last_lr()",
            )
        return [rate(self, base, self.last_epoch) for base in self.base_lrs]


for _class, _rate in _RATES.items():
    _closed_form(_class, _rate)


@replaces_when_marked(schedulers.LambdaLR, "get_lr")
def lambda_rates(modern: Function, self: Any) -> list[float]:
    return [base * factor(self.last_epoch) for factor, base in zip(self.lr_lambdas, self.base_lrs, strict=True)]


@replaces_when_marked(schedulers.LRScheduler, "_initial_step")
def start_before_epoch_zero(modern: Function, self: Any) -> None:
    self._step_count, before = 0, self.last_epoch
    self.step(before + 1)
    self.last_epoch = before


@replaces_when_marked(schedulers.LRScheduler, "step")
def scheduler_order(modern: Function, self: Any, epoch: int | None = None) -> None:
    self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
    self._step_count += 1
    with schedulers._enable_get_lr_call(self):
        rates = self.get_lr()
    if TRACING and epoch is None and _differs_today(self, rates):
        relied(
            "scheduler-order",
            "the first step() began epoch 0, and begins epoch 1 today; pass each step() its epoch, counted from 0",
        )
    for group, rate in zip(self.optimizer.param_groups, rates, strict=False):
        group["lr"] = rate
    self._last_lr = [group["lr"] for group in self.optimizer.param_groups]


def _differs_today(self: Any, rates: list[float]) -> bool:
    """Today the schedule is one epoch ahead, and builds on a rate that was set by hand."""
    rate = _RATES.get(type(self))
    if rate is None or vars(self).get("_last_lr") != [group["lr"] for group in self.optimizer.param_groups]:
        return True
    return rates != [rate(self, base, self.last_epoch + 1) for base in self.base_lrs]


@replaces(schedulers.ReduceLROnPlateau, "__init__")
def scheduler_arguments(modern: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    """The fifth argument was `verbose`."""
    verbose = kwargs.pop("verbose", None)
    if len(args) > 4 and isinstance(args[4], int):
        verbose, args = args[4], (*args[:4], *args[5:])
    if verbose is not None:
        relied("scheduler-arguments", "ReduceLROnPlateau no longer has verbose")
    modern(self, *args, **kwargs)
    self.verbose, self.last_epoch = verbose, -1


@replaces_when_marked(schedulers.ReduceLROnPlateau, "_reduce_lr")
def report_reduction(modern: Function, self: Any, epoch: int) -> None:
    before = [group["lr"] for group in self.optimizer.param_groups]
    modern(self, epoch)
    for number, (group, rate) in enumerate(zip(self.optimizer.param_groups, before, strict=True)):
        if self.verbose and group["lr"] != rate:
            print(f"Epoch {epoch:5d}: reducing learning rate of group {number} to {group['lr']:.4e}.")


mark_instances(schedulers.LRScheduler, schedulers.LambdaLR, schedulers.ReduceLROnPlateau, *_RATES)
