# mypy: allow-untyped-defs, allow-untyped-calls
"""The stand-in for CUDA, on both sides of `verify` and under `run`.

It gives today's behaviour. The legacy runtime loads it from here, and adds what old releases allowed on top.
`simulation`, `mixing`, `cudnn` and `kernels` are loaded on today's torch only.
"""

import torch

from . import files, parallel, queries, tensors, types
from .card import Card


def install(simulated, on_use=lambda: None):
    """`on_use` is called when something is sent to the GPU. An old torch cannot simulate one, and runs as on the CPU."""
    if hasattr(torch.cuda, "_stand_in"):  # the probe and the runtime each load a copy of this package
        return
    if simulated and types.TODAY:
        from .simulation import SimulatedCard

        card = SimulatedCard(on_use)  # type: Card
    else:
        card = Card(on_use)
    vars(torch.cuda)["_stand_in"] = card
    card.install()
    for part in (tensors, types, queries, files, parallel):
        part.install(card)
