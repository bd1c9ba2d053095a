# mypy: allow-untyped-defs, allow-untyped-calls
"""Storages, and where a saved one comes back. A file says `cuda:0`, as one from a real GPU does."""

from functools import partial

import torch

from ..patching import wrap

_BEFORE_TORCHS_OWN = 1


def install(card):
    torch.serialization.register_package(_BEFORE_TORCHS_OWN, partial(_tag, card), partial(_restore, card))
    names = ("UntypedStorage", "TypedStorage") if hasattr(torch, "UntypedStorage") else ()
    for owner in [getattr(torch, name) for name in names] or torch._storage_classes:
        wrap(owner, "cuda", lambda original, storage, *args, **kwargs: card.moved(storage, card.ask()))
        wrap(owner, "cpu", lambda original, storage: card.moved(original(storage), False))
        wrap(owner, "pin_memory", lambda original, storage, *args, **kwargs: storage)


def _tag(card, storage):
    return "cuda:0" if card.holds(storage) else None


def _restore(card, storage, location):
    place = card.place(str(location))
    return None if place is None else card.put(storage, place)
