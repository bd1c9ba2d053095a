"""0.4's Fourier transforms, where a complex number was a last dimension of two."""


def fft_pairs(x, signal_ndim, normalized=False):
    """torch.fft of PyTorch 0.4, on (real, imaginary) pairs."""
    import torch

    dims, norm = tuple(range(-signal_ndim, 0)), "ortho" if normalized else None
    return torch.view_as_real(torch.fft.fftn(torch.complex(x[..., 0], x[..., 1]), dim=dims, norm=norm))


def ifft_pairs(x, signal_ndim, normalized=False):
    """torch.ifft of PyTorch 0.4, on (real, imaginary) pairs."""
    import torch

    dims, norm = tuple(range(-signal_ndim, 0)), "ortho" if normalized else None
    return torch.view_as_real(torch.fft.ifftn(torch.complex(x[..., 0], x[..., 1]), dim=dims, norm=norm))


def rfft_pairs(x, signal_ndim, normalized=False, onesided=True):
    """torch.rfft of PyTorch 0.4, which gave (real, imaginary) pairs."""
    import torch

    transform = torch.fft.rfftn if onesided else torch.fft.fftn
    return torch.view_as_real(transform(x, dim=tuple(range(-signal_ndim, 0)), norm="ortho" if normalized else None))


def irfft_pairs(x, signal_ndim, normalized=False, onesided=True, signal_sizes=None):
    """torch.irfft of PyTorch 0.4, which took (real, imaginary) pairs and gave an odd length by default."""
    import torch

    x = torch.complex(x[..., 0], x[..., 1])
    sizes = signal_sizes or (*x.shape[-signal_ndim:-1], 2 * x.size(-1) - 1 if onesided else x.size(-1))
    return torch.fft.irfftn(x, s=tuple(sizes), dim=tuple(range(-signal_ndim, 0)), norm="ortho" if normalized else None)
