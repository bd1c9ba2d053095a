"""Private functions of the old torch that projects imported."""


def zero_gradients(x):
    """Zero the gradient of a tensor, or of each tensor in a nest of them."""
    import collections.abc

    import torch

    if torch.is_tensor(x):
        if x.grad is not None:
            x.grad = x.grad.detach().zero_()
    elif isinstance(x, collections.abc.Iterable):
        for part in x:
            zero_gradients(part)


def _assert_no_grad(target):
    assert not target.requires_grad, "a loss does not compute the gradient of its target"


def with_metaclass(meta, *bases):
    """A base that stands for `*bases, metaclass=meta`."""

    class Replacing(type):
        def __new__(cls, name, _, members):
            return meta(name, bases, members)

    return type.__new__(Replacing, "StandIn", (), {})


def raise_from(error, cause):
    raise error from cause
