"""Keys of state dicts whose layers had dots in their names. Today's torchvision, and a converted file, have none."""

import functools
from collections import OrderedDict
from typing import Any

from torch import nn

from ...differences.helpers import checkpoints as helpers
from ..checkpoints.old_state import MEMBERS, todays_key
from ..runtime.era import V03
from ..runtime.importing import when_imported
from ..tracing.recorder import relied

_DIFFERENCE = "module-name-dots"
_DENSENET = "the keys of DenseNet in this checkpoint have dots, as in norm.1, which torchvision's names have lost"
_with_todays_keys: Any = helpers.with_todays_keys
_has_built_densenet = False


def fitted(module: nn.Module, own: dict[str, Any], state: Any) -> Any:
    """`state` with the keys that the module has here."""
    if not V03:
        return state
    if any("." in name for each in module.modules() for members in MEMBERS for name in vars(each)[members]):
        relied(_DIFFERENCE, "the names of these layers lose their dots, so the keys of old checkpoints must too")
        old_keys = _with_todays_keys(state, {key: key for key in own})
        state = {key if key in own else old_keys.get(key, key): value for key, value in state.items()}
    if renamed := {key: new for key in state if key not in own and (new := todays_key(key)) in own}:
        relied(_DIFFERENCE, _DENSENET)
        state = {**state, **{new: state[key] for key, new in renamed.items()}}
        state = {key: value for key, value in state.items() if key not in renamed}
    return state


def for_torchvision(loaded: Any, depth: int = 2) -> Any:
    """A program may keep only the keys that its DenseNet has, before `load_state_dict` sees any."""
    if not _has_built_densenet or type(loaded) not in (dict, OrderedDict) or not depth:
        return loaded
    if any(todays_key(key) != key for key in loaded if isinstance(key, str)):
        relied(_DIFFERENCE, _DENSENET)
        return type(loaded)((todays_key(key), value) for key, value in loaded.items())
    loaded.update({key: for_torchvision(value, depth - 1) for key, value in loaded.items()})
    return loaded


def _watch(densenet: Any) -> None:
    modern = densenet._DenseLayer.__init__

    @functools.wraps(modern)
    def build(*args: Any, **kwargs: Any) -> None:
        global _has_built_densenet
        _has_built_densenet = True
        modern(*args, **kwargs)

    densenet._DenseLayer.__init__ = build


if V03:
    when_imported("torchvision.models.densenet", _watch)
