"""`torch.distributions`: nothing was validated, and 0.3 had three small classes of its own."""

import inspect
import sys
from typing import Any

import torch
from torch import Tensor

from .. import project
from ..runtime.era import TRACING, V03
from ..runtime.operations import as_old, largest_kind
from ..runtime.switches import Function, provide, replaces
from ..tracing.recorder import blame, here, relied

distributions: Any = torch.distributions  # its annotations are incomplete
INVALID = "today these arguments are checked, and refused; pass validate_args=False"


def _skip_validation(distribution: type) -> None:
    position = list(inspect.signature(distribution).parameters).index("validate_args")

    @replaces(distribution, "__init__")
    def unvalidated(modern: Function, self: Any, *args: Any, **kwargs: Any) -> None:
        if len(args) > position or kwargs.get("validate_args") is not None:
            modern(self, *args, **kwargs)
            return
        if TRACING:
            _trace_validation(distribution, self, args, kwargs)
        modern(self, *args, **kwargs | {"validate_args": False})


def _trace_validation(distribution: type, self: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    visit = here()
    try:
        validated = distribution(*args, **kwargs)
    except ValueError:
        relied("distribution-validation", INVALID)
        return

    def log_prob(value: Any) -> Any:
        try:
            validated._validate_sample(value)
        except ValueError:
            blame(
                visit,
                "distribution-validation",
                "log_prob gets a value outside the support, which raises today; pass validate_args=False",
            )
        return distribution.log_prob(self, value)  # type: ignore[attr-defined]

    if type(self).log_prob is distribution.log_prob:  # type: ignore[attr-defined]
        self.log_prob = log_prob


class Distribution:
    """0.3's base class. Results take their kind from the parameters."""

    def _old(self, result: Tensor, *operands: Any) -> Any:
        return as_old(result, largest_kind([*vars(self).values(), *operands]))


def _check(modern: type, *args: Any, **kwargs: Any) -> None:
    if TRACING and kwargs.pop("validate_args", None) is None:
        try:
            modern(*args, **kwargs)
        except ValueError:
            relied("distribution-validation", INVALID)


def _compare_log_prob(modern: type, probs: Tensor, value: Tensor, old: Tensor) -> None:
    if not TRACING:
        return
    try:
        today = modern(probs.detach(), validate_args=False).log_prob(value.detach())
    except RuntimeError:
        relied("other-difference", "log_prob took a value of any dtype, and raises for this one today")
        return
    if not today.allclose(old.detach(), rtol=1e-3, atol=1e-5):
        relied("other-difference", "log_prob differs today for a probability near 0, and for a value between 0 and 1")


class Bernoulli(Distribution):
    def __init__(self, probs: Tensor, validate_args: bool | None = None) -> None:
        _check(distributions.Bernoulli, probs, validate_args=validate_args)
        self.probs = probs

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Any:
        return self._old(torch.bernoulli(self.probs.detach().expand(*sample_shape, *self.probs.shape)))

    def sample_n(self, n: int) -> Any:
        return self.sample((n,))

    def log_prob(self, value: Tensor) -> Any:
        result = torch.where(value.long() == 1, self.probs, 1 - self.probs).log()
        _compare_log_prob(distributions.Bernoulli, self.probs, value, result)
        return self._old(result, value)


class Categorical(Distribution):
    def __init__(self, probs: Tensor, validate_args: bool | None = None) -> None:
        _check(distributions.Categorical, probs, validate_args=validate_args)
        self._probs = probs

    @property
    def probs(self) -> Tensor:
        if TRACING and project.is_calling(sys._getframe(1)) and (self._probs.sum(-1) - 1).abs().max() > 1e-4:
            relied("other-difference", "probs were kept as given, and are scaled to sum to 1 today")
        return self._probs

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Any:
        if self.probs.ndim == 1 and not sample_shape:
            relied("sample-shape", "a sample of one Categorical had shape [1], and is 0-dim today")
        return self._old(distributions.Categorical(self.probs, validate_args=False).sample(sample_shape))

    def sample_n(self, n: int) -> Any:
        return self.sample((n,))

    def log_prob(self, value: Tensor) -> Any:
        shares = self.probs / self.probs.sum(-1, keepdim=True)
        chosen = shares[value] if shares.ndim == 1 else shares.gather(-1, value.unsqueeze(-1)).squeeze(-1)
        _compare_log_prob(distributions.Categorical, self.probs, value, chosen.log())
        return self._old(chosen.log(), value)


class Normal(Distribution):
    def __init__(self, *args: Any, validate_args: bool | None = None, **kwargs: Any) -> None:
        if "mean" in kwargs or "std" in kwargs:
            relied("changed-arguments", "the keywords mean and std of Normal are loc and scale today")
        kwargs.update(zip(("mean", "std"), args, strict=False))
        self.mean, self.stddev = kwargs.get("mean", kwargs.get("loc")), kwargs.get("std", kwargs.get("scale"))
        _check(distributions.Normal, self.mean, self.stddev, validate_args=validate_args)

    @property
    def std(self) -> Any:
        relied("renamed-api", "the attribute std of Normal is stddev today")
        return self.stddev

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Any:
        return self._old(distributions.Normal(self.mean, self.stddev, validate_args=False).sample(sample_shape))

    def sample_n(self, n: int) -> Any:
        return self.sample((n,))

    def log_prob(self, value: Tensor) -> Any:
        density = distributions.Normal(self.mean, self.stddev, validate_args=False).log_prob(value)
        return self._old(density, value)


if V03:
    for _class in (Distribution, Bernoulli, Categorical, Normal):
        provide(distributions, _class.__name__, _class)
else:
    for _, _modern in inspect.getmembers(distributions, inspect.isclass):
        if "__init__" in vars(_modern) and "validate_args" in inspect.signature(_modern).parameters:
            _skip_validation(_modern)
