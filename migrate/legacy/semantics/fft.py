"""0.4's Fourier transforms, where a complex number was a last dimension of two."""

from typing import Any

import torch
from torch import Tensor

from ..runtime.era import V04, V040, V041
from ..runtime.operations import removed, rule
from ..runtime.switches import Function
from ..tracing.recorder import relied
from ..unsupported import stop


def _complex(pairs: Tensor) -> Tensor:
    return torch.complex(pairs[..., 0], pairs[..., 1])


def _pairs(values: Tensor) -> Tensor:
    return torch.stack([values.real, values.imag], -1)


def _options(signal_ndim: int, normalized: bool) -> dict[str, Any]:
    return {"dim": tuple(range(-signal_ndim, 0)), "norm": "ortho" if normalized else "backward"}


@removed("fft", difference="fft", when=V04)
def fft(x: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    return _pairs(torch.fft.fftn(_complex(x), **_options(signal_ndim, normalized)))


@removed("ifft", difference="fft", when=V04)
def ifft(x: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    return _pairs(torch.fft.ifftn(_complex(x), **_options(signal_ndim, normalized)))


@removed("rfft", difference="fft", when=V04)
def rfft(x: Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True) -> Tensor:
    transform = torch.fft.rfftn if onesided else torch.fft.fftn
    return _pairs(transform(x, **_options(signal_ndim, normalized)))


@removed("irfft", difference="fft", when=V04)
def irfft(x: Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True, signal_sizes: Any = ()) -> Any:
    values = _complex(x)
    sizes = list(signal_sizes or values.shape[-signal_ndim:])
    if onesided and not signal_sizes:
        sizes[-1] = 2 * sizes[-1] - 1
    return torch.fft.irfftn(values, s=sizes, **_options(signal_ndim, normalized))


@rule("stft", when=V041)
def stft(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if "return_complex" in kwargs:
        return modern(*args, **kwargs)
    relied("fft", "stft returned pairs of reals, and needs return_complex today")
    return _pairs(modern(*args, **kwargs, return_complex=True))


@rule("stft", when=V040)
def earlier_stft(modern: Function, *args: Any, **kwargs: Any) -> Any:
    return modern(*args, **kwargs) if "return_complex" in kwargs else stop("torch.stft of 0.4.0")
