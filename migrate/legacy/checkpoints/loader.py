"""The one way in which a checkpoint is unpickled."""

import contextlib
import copyreg
import enum
import importlib
import inspect
import io
import os
import pickle
import pkgutil
import types
from collections.abc import Callable, Sequence
from typing import IO, Any, ClassVar

import numpy as np
import torch
from torch._utils import IMPORT_MAPPING, NAME_MAPPING
from torch._weights_only_unpickler import _get_allowed_globals

from ...differences.helpers.checkpoints import trusted_name
from ...errors import UserError
from ...sources import checkpoints
from . import old_state

RECIPE = "_recipe_v1"  # the attribute in which a converted file says how to make an object
_MOVED = {
    "numpy.random.__RandomState_ctor": ("numpy.random", "RandomState"),
    "numpy.bool_": ("numpy", "bool"),
    "numpy.matrixlib.defmatrix.matrix": ("numpy", "matrix"),
}
_TORCH_FUNCTIONS = object()  # stands for the class of which `torch.tanh` is pickled as an attribute
_NUMPY_MAKERS = [np.float64(0).__reduce__()[0], np.empty(0).__reduce__()[0], np.empty(1).__reduce_ex__(5)[0]]
_GENERATOR = np.random.RandomState(0).__reduce__()


class Unreadable(UserError, pickle.UnpicklingError, EOFError, RuntimeError):
    """It is also each error that an old program may expect of a bad file."""


class _Refused(pickle.UnpicklingError):
    """Holds the dotted name."""


class _Unserializable:
    """What cuDNN left in a recurrent layer, with nothing in it."""

    def __setstate__(self, state: object) -> None:
        pass


def _old_tensor(storage: Any, offset: int, size: Sequence[int], stride: Sequence[int]) -> Any:
    """Before 0.4, a tensor with no dimension was empty."""
    rebuild: Any = torch._utils._rebuild_tensor
    return rebuild(storage, offset, size, stride) if size else rebuild(storage, 0, (0,), (1,))


class Loader:
    """Allows torch's layers and optimisers, NumPy's arrays, containers and the project's own classes.

    A file may hold a function of torch's or of the project's, as a model holds its activation, and may not call it.
    `allowed` are further dotted names, or packages, that the user trusts.
    """

    how_to_allow = "--allow {}"

    def __init__(self, allowed: Sequence[str]) -> None:
        self._allowed = allowed
        self.has_old_objects = False
        makers: dict[str, Any] = {
            **{f"numpy.{core}.{maker.__module__.rpartition('.')[2]}.{maker.__name__}": maker  # type: ignore[union-attr]
               for maker in _NUMPY_MAKERS for core in ("core", "_core")},
            "numpy.ndarray": np.ndarray,
            "numpy.dtype": np.dtype,
            "copyreg._reconstructor": copyreg._reconstructor,  # type: ignore[attr-defined]
            "builtins.getattr": self._attribute,
            "torch._utils._rebuild_tensor": _old_tensor,
            "torch.autograd.variable.Variable": torch.autograd.Variable,
            "torch.nn.backends.thnn._get_thnn_function_backend": lambda: old_state.BACKEND,
            "torch.backends.cudnn.rnn.Unserializable": _Unserializable,
            "torch._C._VariableFunctions": _TORCH_FUNCTIONS,
            "torch._C._VariableFunctionsClass": _TORCH_FUNCTIONS,
            # Files that were saved under `run` have these.
            "pkgutil.resolve_name": lambda name: self.old_function(*name.split(":")),
            "copy.copy": lambda hook: hook,
            "torch.autograd.Variable": torch.autograd.Variable,
            **{f"{maker.__module__}.{maker.__name__}": maker for maker in _generator_makers()},
        }  # fmt: skip
        self._makers = _get_allowed_globals() | makers
        self._callable = {id(maker) for maker in self._makers.values()}

    def load(self, source: Any, map_location: Any = None, **options: Any) -> Any:
        """As `torch.load`."""
        is_path = isinstance(source, str | os.PathLike)
        name = os.fspath(source) if is_path else getattr(source, "name", "the file")
        with open(source, "rb") if is_path else contextlib.nullcontext(source) as file:
            start = file.tell()
            try:
                return torch.serialization.load(file, map_location, self._pickle(), weights_only=False, **options)
            except Exception as error:
                file.seek(start)
                if problem := checkpoints.damage(file) or self._explained(error):
                    raise Unreadable(f"{name} {problem}") from None
                raise

    def unpickle(self, file: IO[bytes]) -> Any:
        """As `pickle.load`. A tensor in a plain pickle holds a whole file of torch's."""
        inner = self._makers["torch.storage._load_from_bytes"] = lambda data: self.load(io.BytesIO(data), "cpu")
        self._callable.add(id(inner))
        return self._pickle().load(file, encoding="latin1")

    def _explained(self, error: Exception) -> str | None:
        if isinstance(error, _Refused):
            return self.refusal(str(error))
        is_short = isinstance(error, RuntimeError) and any(text in str(error) for text in ("EOF", "wrong byte size"))
        return checkpoints.CUT_SHORT if is_short else None

    def refusal(self, name: str) -> str:
        return (
            f"needs {name}, which is refused: a file can run code, so it may build only torch's, NumPy's and the "
            f"project's own classes. If you trust the file, allow it with {self.how_to_allow.format(name)}"
        )

    def _pickle(self) -> Any:
        unpickler = type("Unpickler", (_Unpickler,), {"loader": self})

        def load(file: IO[bytes], **options: Any) -> Any:
            return unpickler(file, **options).load()

        return types.SimpleNamespace(__name__="pickle", Unpickler=unpickler, load=load)

    def find(self, module: str, name: str) -> Any:
        dotted = f"{module}.{name}"
        if dotted in self._makers:
            return self._makers[dotted]
        module, name = _MOVED.get(dotted, ("torch" if module == "torch._C" else module, name))
        if any(f"{dotted}.".startswith(f"{allowed}.") for allowed in self._allowed):
            found = self.find_allowed(module, name)
            self._callable.add(id(found))
            return found
        try:
            return self.find_trusted(module, name)
        except pickle.UnpicklingError:
            raise _Refused(dotted) from None

    def find_allowed(self, module: str, name: str) -> Any:
        return pkgutil.resolve_name(f"{module}:{name}")

    def find_trusted(self, module: str, name: str) -> Any:
        return trusted_name(module, name, self.is_own)

    def is_own(self, module: str) -> bool:
        return False

    def old_function(self, module: str, name: str) -> Any:
        return self.find(module, name)

    def _attribute(self, owner: Any, name: str) -> Any:
        if owner is _TORCH_FUNCTIONS:
            return self.find("torch", name)
        if isinstance(owner, enum.EnumMeta):
            return owner[name]
        if isinstance(owner, type):
            return self.find(owner.__module__, f"{owner.__qualname__}.{name}")
        if name.startswith("__") or (method := self.method(owner, name)) is None:
            raise _Refused("builtins.getattr")
        return method

    def method(self, owner: Any, name: str) -> Any:
        return getattr(owner, name) if inspect.isfunction(getattr(type(owner), name, None)) else None

    def is_class(self, maker: Any) -> bool:
        return isinstance(maker, type)

    def call(self, maker: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        if not self.is_class(maker) and id(maker) not in self._callable:
            raise _Refused(f"{getattr(maker, '__module__', '')}.{getattr(maker, '__qualname__', type(maker).__name__)}")
        if maker is torch.nn.Parameter and len(args) == 1:  # 0.3 says afterwards whether it has a gradient
            return maker(*args, requires_grad=False)
        return maker(*args)

    def class_of(self, instance: Any) -> type:
        return type(instance)

    def state_for(self, instance: Any, state: Any) -> Any:
        if isinstance(instance, type | types.FunctionType | types.MethodType):
            raise _Refused("builtins.setattr")
        if isinstance(instance, torch.Tensor) and not instance.is_floating_point() and len(state) == 3:
            return False, *state[1:]  # an integer could ask for a gradient
        if type(state) is dict and old_state.update(self.class_of(instance), state):
            self.has_old_objects = True
        return state


def _generator_makers() -> list[Any]:
    """What today's NumPy names for a `RandomState`."""
    makers = importlib.import_module("numpy.random._pickle")
    return [_GENERATOR[0], getattr(makers, "__bit_generator_ctor"), np.random.MT19937]


class _Unpickler(pickle._Unpickler):
    """Only the unpickler that is written in Python lets one see what is called, and with what state."""

    loader: Loader
    stack: list[Any]
    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = dict(pickle._Unpickler.dispatch)

    def find_class(self, module: str, name: str) -> Any:
        return self.loader.find(*NAME_MAPPING.get((module, name), (IMPORT_MAPPING.get(module, module), name)))

    def _instantiate(self, klass: Any, args: list[Any]) -> None:
        """An old-style class of Python 2."""
        is_bare = not args and self.loader.is_class(klass)
        self.stack.append(klass.__new__(klass) if is_bare else self.loader.call(klass, tuple(args)))

    def _reduce(self) -> None:
        args = self.stack.pop()
        self.stack[-1] = self.loader.call(self.stack[-1], args)

    def _build(self) -> None:
        self.stack[-1] = self.loader.state_for(self.stack[-2], self.stack[-1])
        super().load_build()  # type: ignore[misc]

    def _persistent(self) -> None:
        """A layer's class came with its source, which torch would compare with today's, and write a patch for."""
        saved = self.stack.pop()
        is_layer = isinstance(saved, tuple) and saved[0] == "module"
        self.stack.append(saved[1] if is_layer else self.persistent_load(saved))

    dispatch.update({pickle.REDUCE[0]: _reduce, pickle.BUILD[0]: _build, pickle.BINPERSID[0]: _persistent})
