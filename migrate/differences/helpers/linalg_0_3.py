"""Where 0.3 differed from `linalg`."""


def potrf(a, upper=True):
    """torch.potrf of PyTorch 0.3: a Cholesky factor, with all of the gradient in the lower triangle."""
    import torch

    half = (a.detach().t() + (a - a.detach()) if upper else a).tril()
    return torch.linalg.cholesky(half + half.tril(-1).t(), upper=bool(upper))
