# mypy: allow-untyped-defs, allow-untyped-calls
"""`torch.cuda.FloatTensor` and its kin, as constructors, in type tests and by name."""

from functools import partial

import torch

from ..patching import wrap

TODAY = hasattr(torch, "compile")
_NAMES = [kind + "Tensor" for kind in "Float Double Half BFloat16 Long Int Short Char Byte Bool".split()]


def tensor_classes():
    """One class since 0.4; before that, one for each element type, and Variable."""
    if isinstance(torch.zeros(1), torch.autograd.Variable):
        return [torch.Tensor]
    return [kind for kind in torch._tensor_classes if not kind.is_sparse] + [torch.autograd.Variable]


class TensorType(type):
    """The CPU's types are replaced as well: torch's own would take a tensor on the simulated GPU for theirs."""

    def __call__(cls, *args, **kwargs):
        card = cls._card
        if card.place(kwargs.get("device")) is not None:
            del kwargs["device"]
        place = cls.is_cuda and card.ask()
        if cls.is_sparse:
            place = place or any(map(card.holds, args))
            args = tuple(card.moved(part, place) if torch.is_tensor(part) else part for part in args)
        elif args and torch.is_tensor(args[0]) and args[0].dim() and card.holds(args[0]) != place:
            raise TypeError("expected %s (got %s)" % (_name_of(cls), args[0].type()))
        return card.moved(cls._real(*args, **kwargs), place)

    def __instancecheck__(cls, value):
        return isinstance(value, cls._real) and cls._card.holds(value) == cls.is_cuda

    def __getattr__(cls, name):
        return getattr(cls._real, name)


def install(card):
    for cpu, gpu in ((torch, torch.cuda), (torch.sparse, getattr(torch.cuda, "sparse", None))):
        for name in _NAMES:
            real = getattr(cpu, name, None)
            if real is None or gpu is None:
                continue
            if TODAY:
                setattr(cpu, name, _stand_in(card, real, cpu, False))
            setattr(gpu, name, _stand_in(card, real, gpu, True) if card.exists else getattr(cpu, name))
    for owner in tensor_classes():
        wrap(owner, "type", partial(_type, card))
    wrap(torch, "set_default_tensor_type", partial(_set_default, card))


def _stand_in(card, real, module, is_cuda):
    fields = {"_card": card, "_real": real, "is_cuda": is_cuda, "__module__": module.__name__}
    return TensorType(real.__name__, (), fields)


def _name_of(kind):
    return "%s.%s" % (kind.__module__, kind.__name__)


def _split(card, kind):
    """A type or its name, as the same on the CPU and a place. A dtype has no place."""
    name = _name_of(kind) if TODAY and isinstance(kind, type) else kind
    if not isinstance(name, str):
        return kind, None
    if name.startswith("torch.cuda."):
        return name.replace("torch.cuda.", "torch."), card.ask()
    return name, name == "torch.Tensor" and card.is_default


def _type(card, original, tensor, *args, **kwargs):
    if "dtype" in kwargs:
        args = (kwargs.pop("dtype"),) + args
    if not args or args[0] is None:
        name = original(tensor, *args, **kwargs)
        return name.replace("torch.", "torch.cuda.") if card.holds(tensor) else name
    kind, place = _split(card, args[0])
    return card.moved(original(tensor, kind, *args[1:], **kwargs), place)


def _set_default(card, original, t):
    kind, place = _split(card, t)
    if TODAY and isinstance(kind, str):
        kind = getattr(getattr(torch, kind.rpartition(".")[2], None), "_real", kind)
    original(kind)
    card.set_default(bool(place))
