# mypy: allow-untyped-defs, allow-untyped-calls
"""`DataParallel` and its parts on one device. Every index means that device, so a batch is never split."""

import sys
from functools import partial

import torch
from torch.nn import parallel
from torch.nn.parallel._functions import Gather, Scatter

from ..patching import wrap


def install(card):
    wrap(parallel, "data_parallel", partial(_data_parallel, card))
    wrap(parallel, "replicate", _replicate)
    wrap(parallel, "parallel_apply", _parallel_apply)
    for name in ("data_parallel", "replicate", "parallel_apply"):  # each also has a module of its name
        setattr(sys.modules["torch.nn.parallel." + name], name, getattr(parallel, name))
    setattr(Scatter, "apply", staticmethod(lambda devices, sizes, dim, tensor: (card.moved(tensor, card.ask()),)))  # noqa: B010
    setattr(Gather, "apply", staticmethod(partial(_gather, card)))  # noqa: B010
    if card.exists:
        wrap(torch.nn.DataParallel, "__init__", _initialise)


def _initialise(original, self, module, device_ids=None, output_device=None, dim=0):
    original(self, module, device_ids, output_device, dim)
    self.device_ids, self.output_device, self.dim, self.src_device_obj = [0], 0, dim, torch.device("cuda", 0)
    module.cuda()  # torch does so only for one device; with several, the program has to do it before the first call


def _data_parallel(card, original, module, inputs, device_ids=None, output_device=None, dim=0, module_kwargs=None):
    inputs = inputs if isinstance(inputs, tuple) else () if inputs is None else (inputs,)
    if not card.ask():
        return module(*inputs, **(module_kwargs or {}))
    if not all(map(card.holds, module.parameters())):
        raise RuntimeError("module must have its parameters and buffers on device cuda:0 but found one of them on cpu")
    inputs, keywords = parallel.scatter((inputs, module_kwargs or {}), [0], dim)[0] if inputs else ((), module_kwargs)
    return module(*inputs, **(keywords or {}))


def _replicate(original, network, devices, detach=False):
    return [network for _ in devices]


def _parallel_apply(original, modules, inputs, kwargs_tup=None, devices=None):
    calls = zip(modules, inputs, kwargs_tup or [{}] * len(modules))
    return [module(*(args if isinstance(args, (list, tuple)) else [args]), **kwargs) for module, args, kwargs in calls]


def _gather(card, device, dim, *parts):
    joined = torch.cat([part if part.dim() else part.view(1) for part in parts], dim)
    return card.moved(joined, device != -1 and card.place(device))
