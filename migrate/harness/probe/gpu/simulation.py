# mypy: allow-untyped-defs, allow-untyped-calls
"""The simulated GPU. Values are real and on the CPU; a mark on a storage says that it stands for GPU memory."""

import sys
from functools import partial, wraps
from multiprocessing.reduction import ForkingPickler

import torch
from torch import Tensor, TypedStorage, UntypedStorage
from torch.multiprocessing.reductions import reduce_storage

from ..patching import wrap
from . import cudnn, mixing
from .card import DISGUISE, Card, is_deceived
from .mixing import storage_of

_GPU, _DISGUISED = torch.device("cuda", 0), torch.device(DISGUISE)
_copy = partial(torch._C.TensorBase.to, copy=True)


class SimulatedCard(Card):
    exists = True
    name = "Simulated GPU"

    def install(self):
        mixing.install()
        cudnn.install(self)
        self._answer(Tensor, "device", _GPU, _DISGUISED)
        self._answer(Tensor, "is_cuda", True, False)
        self._answer(Tensor, "is_cpu", False, True)
        for owner in (UntypedStorage, TypedStorage):
            self._answer(owner, "device", _GPU, torch.device("cpu"))
            self._answer(owner, "is_cuda", True, False)
        for holder in (Tensor, torch):
            wrap(holder, "get_device", lambda original, tensor: 0 if self.holds(tensor) else original(tensor))
        wrap(Tensor, "numpy", self._on_numpy)
        self._keep_gradients_with_their_tensors()
        ForkingPickler.register(UntypedStorage, self._reduce_for_another_process)

    def holds(self, value):
        storage = _storage(value)
        return storage is not None and storage._on_gpu

    def put(self, fresh, place):
        if place is not None and (storage := _storage(fresh)) is not None:
            storage._on_gpu = place
        return fresh

    def moved(self, value, place):
        if place is None or self.holds(value) == place:
            return value
        if not isinstance(value, Tensor):
            return self.put(value.clone(), place)
        copy = self.put(_copy(value), place)
        if copy.grad_fn is not None:
            copy.grad_fn.register_hook(partial(self._move_gradient, not place))
        return copy

    def set_default(self, place):
        if place and "__new__" not in vars(Tensor):
            make = Tensor.__new__

            @wraps(make)  # the compiler, which optimisers import, checks the signature
            def new(cls, *args, **kwargs):
                made = make(cls, *args, **kwargs)
                from_tensor = args and isinstance(args[0], Tensor)
                return self.moved(made, True) if self.is_default and cls is Tensor and not from_tensor else made

            setattr(Tensor, "__new__", staticmethod(new))  # noqa: B010
        super().set_default(place)

    def _move_gradient(self, place, gradients, arriving):
        return None if gradients[0] is None else (self.moved(gradients[0], place),)

    def _answer(self, owner, name, to_program, to_torch):
        real, holds = getattr(owner, name).__get__, self.holds

        def read(value):
            if not holds(value):
                return real(value)
            return to_torch if is_deceived(sys._getframe(1)) else to_program

        setattr(owner, name, property(read))

    def _on_numpy(self, original, tensor, *, force=False):
        if not self.holds(tensor):
            return original(tensor, force=force)
        if not force:
            raise TypeError(
                "can't convert cuda:0 device type tensor to numpy. "
                "Use Tensor.cpu() to copy the tensor to host memory first."
            )
        return original(self.moved(tensor, False), force=True)

    def _keep_gradients_with_their_tensors(self):
        """Autograd converts a gradient to its tensor's device in C++, where it sees nothing to convert."""
        real = vars(torch._C.TensorBase)["grad"]

        def write(tensor, gradient):
            if isinstance(gradient, Tensor) and self.holds(gradient) != self.holds(tensor):
                raise RuntimeError("attempting to assign a gradient to a tensor with another device type")
            real.__set__(tensor, gradient)

        def read(tensor):
            return self.put(real.__get__(tensor), self.holds(tensor))

        def on_grad(original, outputs, inputs, *args, **kwargs):
            inputs = (inputs,) if isinstance(inputs, Tensor) else inputs if isinstance(inputs, dict) else tuple(inputs)
            gradients = original(outputs, inputs, *args, **kwargs)
            if not isinstance(gradients, tuple):
                return gradients
            return tuple(
                self.moved(gradient, self.holds(tensor))
                if torch.is_tensor(gradient) and torch.is_tensor(tensor)
                else gradient
                for gradient, tensor in zip(gradients, inputs)
            )

        setattr(Tensor, "grad", property(read, write, real.__delete__))  # noqa: B010
        wrap(torch.autograd, "grad", on_grad)

    def _reduce_for_another_process(self, storage):
        reduced = reduce_storage(storage)
        return (*reduced, {"_on_gpu": True}) if self.holds(storage) else reduced


def _storage(value):
    if isinstance(value, Tensor):
        return storage_of(value)
    if isinstance(value, TypedStorage):
        return value._untyped_storage
    return value if isinstance(value, UntypedStorage) else None
