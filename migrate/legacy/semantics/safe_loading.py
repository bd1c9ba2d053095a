"""What today's `torch.load`, which reads only tensors and plain containers, would need for a file or an object."""

import io
import pickle
import types
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch._weights_only_unpickler import _get_allowed_globals

from ..runtime.switches import OldFunction

NUMPY = "numpy"  # stands for the several names that its numbers and arrays need
REFUSED = "it holds something that the safe loader refuses even when its classes are allowed"
_NUMPY_MAKERS = (np.float64(0).__reduce__()[0], np.empty(0).__reduce__()[0])
_NUMPY_1 = [(maker, f"numpy.core.multiarray.{maker.__name__}") for maker in _NUMPY_MAKERS]  # type: ignore[union-attr]
_verdicts: dict[frozenset[str], bool] = {}


class _Collector(pickle.Pickler):
    """Meets each class and function that a pickle of the object would name, and writes no tensor."""

    def __init__(self) -> None:
        super().__init__(types.SimpleNamespace(write=lambda data: None), protocol=2)
        self.found: dict[str, list[Any]] = {}

    def persistent_id(self, obj: Any) -> int | None:
        return 0 if type(obj) in (torch.Tensor, torch.nn.Parameter) or torch.is_storage(obj) else None

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, np.dtype):
            self.found.setdefault(NUMPY, []).append(type(obj))
        elif isinstance(obj, OldFunction):
            self.found[obj.public_name] = [obj.__reduce__()[0]]
            return tuple, ()
        elif isinstance(obj, type | types.FunctionType | types.BuiltinFunctionType):
            if obj in (np.dtype, np.ndarray, *_NUMPY_MAKERS):
                self.found.setdefault(NUMPY, []).extend([obj, *_NUMPY_1])
            elif obj is not tuple and obj not in _get_allowed_globals().values():
                self.found[f"{obj.__module__}:{obj.__qualname__}"] = [obj]
        return NotImplemented


def _named_by(content: Any) -> dict[str, list[Any]]:
    collector = _Collector()
    collector.dump(content)
    return collector.found


def _loads(load: Callable[[], object], named: dict[str, list[Any]]) -> bool:
    given = torch.serialization.get_safe_globals()  # leaving the context would take these away too
    allowed = [each for group in named.values() for each in group if each not in given]
    try:
        with warnings.catch_warnings(action="ignore"), torch.serialization.safe_globals(allowed):
            load()
    except Exception:  # a class's own `__setstate__` can raise anything
        return False
    return True


def needs_of_file(load_safely: Callable[[], object], content: Any) -> set[str]:
    """The classes to allow, as `module:name`, and `REFUSED` if that is not enough."""
    if _loads(load_safely, {}):
        return set()
    try:
        named = _named_by(content)
    except Exception:
        return {REFUSED}
    return {*named} if _loads(load_safely, named) else {*named, REFUSED}


def needs_of_object(content: Any) -> set[str]:
    """The same for what is being saved. Each set of classes is tried once, as that copies the whole of it."""
    try:
        named = _named_by(content)
    except Exception:  # saved with another pickler, such as dill
        return set()
    names = frozenset(named)
    if names and names not in _verdicts:
        file = io.BytesIO()
        torch.save(content, file)
        file.seek(0)
        _verdicts[names] = _loads(lambda: torch.load(file, "cpu", weights_only=True), named)
    return {*names} if _verdicts.get(names, True) else {*names, REFUSED}
