"""Unpickle with a stand-in for each object, so that no code of the project or of another library is run."""

import importlib
import importlib.util
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import torch

from ...sources.discover import walk
from .loader import Loader

_DEFINITION = re.compile(
    r"^[ \t]*(?:(class|def)[ \t]+(\w+)\s*(?:\(([^)]*)\))?|(\w+)\s*=\s*[\w.]*namedtuple\()", re.MULTILINE
)
_LIBRARIES = ("torch.nn", "torch.optim", "torch.nn.modules.conv", "torch.nn.modules.batchnorm", "torch.nn.modules.loss")


class Named(type):
    """A class or a function that the file names."""

    is_class: bool
    library_class: type  # the nearest of torch's from which it derives

    def __call__(cls, *args: Any) -> Any:
        made = super().__call__(*args)
        made.how = "call"
        return made

    @property
    def full_name(cls) -> str:
        return f"{cls.__module__}:{cls.__qualname__}"


class StandIn(metaclass=Named):
    """Keeps all that the file does to an object."""

    how = "new"
    args: tuple[Any, ...] = ()
    state: Any = None
    elements: Sequence[Any] = ()
    entries: Sequence[tuple[Any, Any]] = ()
    library_class: ClassVar[type] = object

    def __new__(cls, *args: Any) -> "StandIn":
        made = super().__new__(cls)
        made.args = args
        return made

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def append(self, element: Any) -> None:
        vars(self).setdefault("elements", []).append(element)

    def __setitem__(self, key: Any, value: Any) -> None:
        vars(self).setdefault("entries", []).append((key, value))


class Method(NamedTuple):
    owner: StandIn
    name: str


class _Definition(NamedTuple):
    module: str  # dotted, from the root
    is_class: bool
    bases: list[str]


class StandInLoader(Loader):
    def __init__(self, root: Path, allowed: Sequence[str]) -> None:
        super().__init__(allowed)
        self._root = root
        self._named: dict[tuple[str, str], Named] = {}
        self.foreign: set[str] = set()  # what only the user's word let in
        self.tensors: list[torch.Tensor] = []

    def refusal(self, name: str) -> str:
        return f"{super().refusal(name)}. If it is the project's own, give the folder of its source with --root"

    def find_allowed(self, module: str, name: str) -> Any:
        self.foreign.add(f"{module}.{name}")
        return self._stand_in(module, name, True, object)

    def find_trusted(self, module: str, name: str) -> Any:
        is_library = module.partition(".")[0] in ("torch", "torchvision", "numpy", "builtins", "collections")
        for definition in () if is_library else self._definitions.get(name.rpartition(".")[2], ()):
            if module == "__main__" or f".{definition.module}".endswith(f".{module}"):
                return self._stand_in(module, name, definition.is_class, self._library_class(definition, ()))
        found = super().find_trusted(module, name)
        return self._stand_in(module, name, isinstance(found, type), found if isinstance(found, type) else object)

    def _stand_in(self, module: str, name: str, is_class: bool, library_class: type) -> Named:
        fields = {"__module__": module, "__qualname__": name, "is_class": is_class, "library_class": library_class}
        return self._named.setdefault((module, name), Named(name, (StandIn,), fields))

    def method(self, owner: Any, name: str) -> Any:
        return Method(owner, name) if isinstance(owner, StandIn) else None

    def is_class(self, maker: Any) -> bool:
        return maker.is_class if isinstance(maker, Named) else isinstance(maker, type)

    def class_of(self, instance: Any) -> type:
        return instance.library_class if isinstance(instance, StandIn) else type(instance)

    def call(self, maker: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        made = super().call(maker, args)
        if isinstance(made, torch.Tensor):
            self.tensors.append(made)
        return made

    @cached_property
    def _definitions(self) -> dict[str, list[_Definition]]:
        """By a pattern, since the source may be Python 2."""
        found: dict[str, list[_Definition]] = {}
        for path in walk(self._root, []):
            if path.suffix == ".py" and path.is_file():
                module = ".".join(path.relative_to(self._root.parent).with_suffix("").parts).removesuffix(".__init__")
                for keyword, name, bases, of_tuple in _DEFINITION.findall(path.read_text("utf-8", "replace")):
                    named = re.findall(r"[\w.]+", bases) if keyword == "class" else []
                    found.setdefault(name or of_tuple, []).append(_Definition(module, keyword != "def", named))
        return found

    def _library_class(self, definition: _Definition, below: tuple[_Definition, ...]) -> type:
        for base in definition.bases:
            owner, _, name = base.rpartition(".")
            is_torchs = owner.partition(".")[0] in ("torch", "nn", "optim", "torchvision")
            own = [
                each for each in self._definitions.get(name, ()) if each not in (definition, *below) and not is_torchs
            ]
            own.sort(key=lambda each: each.module != definition.module)
            found = self._library_class(own[0], (definition, *below)) if own else _of_a_library(name)
            if found is not object:
                return found
        return object


def _of_a_library(name: str) -> type:
    is_vision = name in ("VGG", "AlexNet", "Inception3") and importlib.util.find_spec("torchvision")
    for module in ("torchvision.models",) if is_vision else _LIBRARIES:
        if isinstance(found := getattr(importlib.import_module(module), name, None), type):
            return found
    return object
