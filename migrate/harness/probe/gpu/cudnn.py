# mypy: allow-untyped-defs, allow-untyped-calls
"""What cuDNN refuses, though the CPU's kernels that stand in for it would not."""

from functools import partial

import torch
from torch.utils._pytree import tree_leaves

from ..patching import wrap


def install(card):
    for layer in (torch.nn.RNN, torch.nn.LSTM, torch.nn.GRU):
        wrap(layer, "forward", partial(_recurrent, card))


def _recurrent(card, original, layer, *args, **kwargs):
    result = original(layer, *args, **kwargs)
    if not layer.training and torch.backends.cudnn.enabled:
        for output in tree_leaves(result):
            if card.holds(output) and output.requires_grad:
                output.register_hook(_refuse_backward)
    return result


def _refuse_backward(gradient):
    raise RuntimeError("cudnn RNN backward can only be called in training mode")
