# mypy: allow-untyped-defs, allow-untyped-calls
"""Calls that make a tensor on a device, or move one."""

from functools import partial

import torch

from ..patching import wrap
from .types import TODAY, tensor_classes

_FACTORIES = (
    "empty zeros ones full rand randn randint randperm arange range linspace logspace eye empty_strided scalar_tensor "
    "tril_indices triu_indices bartlett_window blackman_window hamming_window hann_window kaiser_window"
)
_LIKE_ANOTHER = "empty_like zeros_like ones_like full_like rand_like randn_like randint_like normal"
_NEW = "new_tensor new_empty new_zeros new_ones new_full new_empty_strided"
_FROM_DATA = "tensor as_tensor asarray"


def install(card):
    if TODAY:  # torch knows its factories by identity, and looks them up once
        __import__("torch.utils._device", fromlist=["_device_constructors"])._device_constructors()
    methods = {"cuda": _cuda, "to": _to, "pin_memory": _pin, "new": _new}
    methods.update(dict.fromkeys(_NEW.split(), _like_another))
    if card.exists:
        methods.update(cpu=_cpu, type_as=_type_as)
    for owner in tensor_classes():
        for name, wrapper in methods.items():
            wrap(owner, name, partial(wrapper, card))
    for names, wrapper in ((_FACTORIES, _factory), (_LIKE_ANOTHER, _like_another), (_FROM_DATA, _from_data)):
        for name in names.split():
            wrap(torch, name, partial(wrapper, card))
    if TODAY:  # `random_split` has imported it by name
        vars(torch.utils.data.dataset)["randperm"] = torch.randperm
    wrap(torch, "sparse_coo_tensor", partial(_sparse, card))
    wrap(torch, "set_default_device", partial(_set_default_device, card))
    wrap(torch.nn.Module, "to", partial(_module_to, card))


def _take_place(card, kwargs, default):
    """Leave arguments that torch can follow without a GPU."""
    if kwargs.get("pin_memory"):
        kwargs["pin_memory"] = False
    if kwargs.get("device") is None:
        return default
    place = card.place(kwargs["device"])
    if place is not None:
        kwargs["device"] = "cpu"
    return place


def _cuda(card, original, tensor, *args, **kwargs):
    if TODAY and "async" in kwargs:
        raise TypeError("cuda() got an unexpected keyword argument 'async'")
    device = kwargs.get("device", args[0] if args else None)
    if TODAY and str(device) == "cpu":
        raise RuntimeError("Invalid device, must be cuda device")
    return card.moved(tensor, card.ask())


def _cpu(card, original, tensor, *args, **kwargs):
    return card.moved(original(tensor, *args, **kwargs), False)


def _pin(card, original, tensor, *args, **kwargs):
    if card.holds(tensor):
        raise RuntimeError("cannot pin '%s' only dense CPU tensors can be pinned" % tensor.type())
    return tensor


def _to(card, original, tensor, *args, **kwargs):
    if args and torch.is_tensor(args[0]):
        place = card.holds(args[0])
    else:
        place = card.place(args[0]) if args else None
        if place is not None:
            args = ("cpu",) + args[1:]
    place = _take_place(card, kwargs, place)
    return card.moved(original(tensor, *args, **kwargs), place)


def _module_to(card, original, module, *args, **kwargs):
    """torch reads the device off a tensor or a number in C++."""
    if args and (type(args[0]) is int or card.holds(args[0])):
        args = ("cuda",) + ((args[0].dtype,) if torch.is_tensor(args[0]) else ()) + args[1:]
    if type(kwargs.get("device")) is int:
        kwargs["device"] = "cuda"
    return original(module, *args, **kwargs)


def _type_as(card, original, tensor, *args, **kwargs):
    result = original(tensor, *args, **kwargs)
    return card.moved(result, card.holds(args[0] if args else kwargs["other"]))


def _factory(card, original, *args, **kwargs):
    is_default = card.is_default and not _is_within_cpu_block()
    place = _take_place(card, kwargs, is_default or None)
    if place and is_default and kwargs.get("generator") is not None and kwargs.get("out") is None:
        raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
    result = original(*args, **kwargs)
    return result if kwargs.get("out") is not None else card.put(result, place)


def _is_within_cpu_block():
    """As in `with torch.device("cpu")`."""
    modes = torch.overrides._get_current_function_mode_stack()
    return any(str(getattr(mode, "device", None)) == "cpu" for mode in modes)


def _like_another(card, original, *args, **kwargs):
    place = _take_place(card, kwargs, card.holds(args[0]) or None if args else None)
    return card.put(original(*args, **kwargs), place)


def _from_data(card, original, *args, **kwargs):
    """The result may share the memory of what it was made from."""
    data = args[0] if args else kwargs.get("data")
    place = _take_place(card, kwargs, None if torch.is_tensor(data) else card.is_default or None)
    result = original(*args, **kwargs)
    return card.put(result, place) if original.__name__ == "tensor" else card.moved(result, place)


def _new(card, original, tensor, *args, **kwargs):
    if _take_place(card, kwargs, None) is not None:
        del kwargs["device"]
    return card.moved(original(tensor, *args, **kwargs), card.holds(tensor))


def _sparse(card, original, *args, **kwargs):
    place = _take_place(card, kwargs, any(map(card.holds, args[1:2])) or card.is_default)
    args = tuple(card.moved(part, place) if torch.is_tensor(part) else part for part in args)
    return card.moved(original(*args, **kwargs), place)


def _set_default_device(card, original, device):
    place = card.place(device)
    card.set_default(bool(place))
    return original(device if place is None else None)
