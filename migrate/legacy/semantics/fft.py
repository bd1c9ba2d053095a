"""0.4's Fourier transforms, where a complex number was a last dimension of two."""

from typing import Any

import torch

from ...differences.helpers import fourier
from ..runtime.era import V04, V040, V041
from ..runtime.operations import removed, rule
from ..runtime.switches import Function
from ..tracing.recorder import relied
from ..unsupported import stop

for _name in ("fft", "ifft", "rfft", "irfft"):
    removed(_name, difference="fft", when=V04)(getattr(fourier, f"{_name}_pairs"))


@rule("stft", when=V041)
def stft(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if "return_complex" in kwargs:
        return modern(*args, **kwargs)
    relied("fft", "stft returned pairs of reals, and needs return_complex today")
    return torch.view_as_real(modern(*args, **kwargs, return_complex=True))


@rule("stft", when=V040)
def earlier_stft(modern: Function, *args: Any, **kwargs: Any) -> Any:
    return modern(*args, **kwargs) if "return_complex" in kwargs else stop("torch.stft of 0.4.0")
