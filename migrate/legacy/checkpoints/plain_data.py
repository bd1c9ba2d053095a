"""Write objects down as the data that today's safe loader reads.

An object becomes an `OrderedDict` of what a reader wants of it, such as a model's state dict. That carries a recipe in
an attribute, as a state dict carries `_metadata`, from which the helper `rebuilt` makes the object again.
"""

import re
from collections import Counter, OrderedDict
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import nn, optim

from .loader import RECIPE
from .old_state import MEMBERS, todays_key
from .stand_ins import Method, Named, StandIn

_OPTIONS = ("argparse:Namespace", "optparse:Values", "types:SimpleNamespace")
_SIMPLE = (type(None), bool, int, float, complex, str, bytearray, torch.Size, torch.dtype, torch.device, torch.layout)
_TENSOR_DTYPES = frozenset(np.dtype(code) for code in "?bBhilqefdFD")


class Unwritable(Exception):
    """Holds the name of the class."""


class Writer:
    def __init__(self) -> None:
        self._done: dict[int, tuple[Any, Any]] = {}  # the original is kept, so that its id is not used again
        self.recipes: Counter[str] = Counter()  # by the name of what they make
        self.models = self.renamed_keys = 0

    def plain(self, value: Any) -> Any:
        if id(value) in self._done:
            return self._done[id(value)][1]
        if isinstance(value, np.generic):
            return self.plain(value.item()) if value.dtype.kind in "biufcSU" else self._by_numpy(np.array(value))
        if type(value) in _SIMPLE or isinstance(value, torch.Tensor) or torch.is_storage(value):
            return value
        if type(value) is bytes:  # the safe loader refuses how the empty one is pickled
            return value or self._recipe(OrderedDict(), "call", "builtins:bytes")
        if isinstance(value, Method):
            return self._recipe(OrderedDict(), "method", value.name, (value.owner,))
        if isinstance(value, Named):
            return self._recipe(OrderedDict(), "name", value.full_name)
        if isinstance(value, StandIn):
            return self._object(value)
        if isinstance(value, np.ndarray | np.dtype):
            return self._by_numpy(value)
        if isinstance(value, type):
            is_torchs = value in torch._tensor_classes or value in (torch.Tensor, nn.Parameter)
            return value if is_torchs else self._recipe(OrderedDict(), "name", f"{value.__module__}:{value.__name__}")
        return self._container(value)

    def _keep(self, value: Any, new: Any) -> Any:
        self._done[id(value)] = value, new
        return new

    def _recipe(self, view: Any, how: str, name: str, *parts: Any) -> Any:
        self.recipes[name.replace(":", ".")] += how != "method"
        setattr(view, RECIPE, (how, name, *map(self.plain, parts)))
        return view

    def _container(self, value: Any) -> Any:
        kind = type(value)
        if kind is tuple:
            return tuple(map(self.plain, value))
        if kind is list:
            new = self._keep(value, [])
            new.extend(map(self.plain, value))
            return new
        if kind not in (set, dict, OrderedDict, Counter):
            raise Unwritable(f"{kind.__module__}.{kind.__qualname__}")
        keys, name = [self.plain(key) for key in value], f"{kind.__module__}:{kind.__name__}"
        if not all(map(_is_key, keys)):
            parts = [(list(value),)] if kind is set else [(), None, (), list(value.items())]
            return self._recipe(self._keep(value, OrderedDict()), "call", name, *parts)
        if kind is set:
            return self._keep(value, set(keys))
        new = self._keep(value, kind())
        for key, item in zip(keys, value.values(), strict=True):
            renamed = todays_key(key) if isinstance(item, torch.Tensor) and todays_key(key) not in value else key
            self.renamed_keys += renamed is not key and renamed != key
            new[renamed] = self.plain(item)
        if kind is OrderedDict:
            vars(new).update({field: self.plain(item) for field, item in vars(value).items()})
        return new

    def _by_numpy(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.dtype in _TENSOR_DTYPES:
            return self._recipe(self._keep(value, torch.from_numpy(value.copy())), "array", "numpy:ndarray")
        view, (_, args, state) = self._keep(value, OrderedDict()), value.__reduce__()
        if isinstance(value, np.dtype):
            return self._recipe(view, "call", "numpy:dtype", args, state)
        view["values"] = self.plain(value.tolist())
        return self._recipe(view, "call", "numpy:ndarray", ((0,),), state)

    def _object(self, value: StandIn) -> Any:
        view, name, state = self._keep(value, OrderedDict()), type(value).full_name, value.state
        fields = state if type(state) is dict else {}
        if name in _OPTIONS and "items" not in fields:  # read by attribute or by key, they need no recipe
            view.update(self.plain(fields))
            vars(view).update(view)
            return view
        how, args = value.how, value.args
        if _is_model(value):
            self.models += 1
            view.update((todays_key(key), tensor) for key, tensor in _state_dict(value, ""))
            state = fields = fields | {members: _without_dots(fields[members]) for members in MEMBERS}
            if (
                name == "torch.nn.parallel.data_parallel:DataParallel"
            ):  # the GPUs are those of the machine that loads it
                how, args = "call", (fields["_modules"]["module"], None, None, fields.get("dim", 0))
                state = {
                    field: fields[field] for field in fields.keys() - {"device_ids", "output_device", "src_device_obj"}
                }
        elif issubclass(value.library_class, optim.Optimizer) and "param_groups" in fields:
            view.update(self.plain(_optimizer_state_dict(fields)))
        else:
            shown = (*value.entries, *enumerate(value.elements), *fields.items())
            view.update((key, self.plain(item)) for key, item in shown if type(key) in _SIMPLE)
        return self._recipe(view, how, name, args, state, value.elements, value.entries)


def _is_key(plain: Any) -> bool:
    return all(map(_is_key, plain)) if type(plain) is tuple else not isinstance(plain, OrderedDict)


def _is_model(value: Any) -> bool:
    return isinstance(value, StandIn) and type(value.state) is dict and all(name in value.state for name in MEMBERS)


def _without_dots(members: dict[str, Any]) -> dict[str, Any]:
    """Today's `load_state_dict` would take the dot for a step down to a child."""
    renamed = OrderedDict(
        (re.sub(r"(?<=\d)\.(?=\d)", "_", name).replace(".", ""), each) for name, each in members.items()
    )
    return renamed if len(renamed) == len(members) else members


def _state_dict(model: Any, prefix: str) -> Iterator[tuple[str, torch.Tensor]]:
    state = model.state if _is_model(model) else {members: {} for members in MEMBERS}
    for name, tensor in (*state["_parameters"].items(), *state["_buffers"].items()):
        if isinstance(tensor, torch.Tensor):
            yield prefix + name, tensor.detach()
    for name, child in state["_modules"].items():
        yield from _state_dict(child, f"{prefix}{name}.")


def _optimizer_state_dict(fields: dict[str, Any]) -> dict[str, Any]:
    groups, state = fields["param_groups"], fields["state"]
    numbers = {id(each): number for number, each in enumerate(each for group in groups for each in group["params"])}
    entries = state.entries if isinstance(state, StandIn) else state.items()
    return {
        "state": {numbers.get(id(key), key): value for key, value in entries},
        "param_groups": [{**group, "params": [numbers[id(each)] for each in group["params"]]} for group in groups],
    }
