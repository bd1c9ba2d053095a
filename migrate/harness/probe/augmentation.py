# mypy: allow-untyped-defs, allow-untyped-calls
"""Make the random transforms and the loader's workers draw alike on an old installation and on today's."""

import multiprocessing
import random
import runpy

import numpy as np

from .patching import caller_module, wrap, wrap_builtin

_LOADER = "torch.utils.data"


def share_worker_seeds(torch):
    """Each release seeds other generators in a worker, from a seed that it draws at other times."""
    others = random.seed, np.random.seed

    def by_position(original, seed):
        if not caller_module().startswith(_LOADER):
            return original(seed)
        position = sum(multiprocessing.current_process()._identity)
        for seed_other in others:
            seed_other(position)
        return original(position)

    def unless_by_loader(original, *args, **kwargs):
        return None if caller_module().startswith(_LOADER) else original(*args, **kwargs)

    wrap(torch, "manual_seed", by_position)
    wrap_builtin(random, "seed", unless_by_loader)
    wrap_builtin(np.random, "seed", unless_by_loader)


def draw_as_of_old(torchvision, helpers_file, helpers):
    """`helpers` names, for each transform, a class that draws as the old side's torchvision does."""
    classes = runpy.run_path(helpers_file)

    def forward_by(kind):
        def forward(original, transform, image):
            if not hasattr(image, "getbands"):  # the old ones took only Pillow's images
                return original(transform, image)
            twin = kind.__new__(kind)
            vars(twin).update(vars(transform))
            return twin(image)

        return forward

    for name, helper in helpers.items():
        wrap(getattr(torchvision.transforms, name), "forward", forward_by(classes[helper]))
