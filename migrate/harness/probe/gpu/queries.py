# mypy: allow-untyped-defs, allow-untyped-calls
"""What `torch.cuda` answers, and its calls that have nothing to do without a driver."""

import time
from collections import namedtuple
from functools import partial

import torch

from ..patching import wrap
from .card import torch_is_calling

_NOTHING_TO_DO = (
    "init set_device synchronize empty_cache set_rng_state set_rng_state_all reset_peak_memory_stats "
    "reset_max_memory_allocated reset_max_memory_cached"
)
_Properties = namedtuple("_Properties", "name major minor total_memory multi_processor_count")


class Stream(object):
    """Work is done when it is asked for, so nothing has to wait."""

    cuda_stream = 0

    def __init__(self, *args, **kwargs):
        pass

    def _wait(self, *args, **kwargs):
        pass

    synchronize = wait_stream = wait_event = __enter__ = __exit__ = _wait

    def query(self):
        return True

    def record_event(self, event=None):
        event = event or Event()
        event.record()
        return event


class Event(Stream):
    wait = Stream._wait

    def record(self, stream=None):
        self._time = time.time()

    def elapsed_time(self, end_event):
        return 1000 * (end_event._time - self._time)


def install(card):
    answers = {
        "current_device": lambda: 0,
        "get_device_name": lambda: card.name,
        "get_device_capability": lambda: (7, 0),
        "get_device_properties": lambda: _Properties(card.name, 7, 0, 16 * 2**30, 1),
        "get_rng_state": lambda: torch.zeros(16).byte().cpu(),  # every draw comes from the CPU's generator
        "get_rng_state_all": lambda: [torch.cuda.get_rng_state()],
        "initial_seed": torch.initial_seed,
        "current_stream": Stream,
        "default_stream": Stream,
        "stream": Stream,
    }
    answers.update(dict.fromkeys(_NOTHING_TO_DO.split(), lambda: None))
    for name, answer in answers.items():
        wrap(torch.cuda, name, partial(_answer, answer))
    # These hide a real GPU too, which a program can uncover by setting CUDA_VISIBLE_DEVICES.
    wrap(torch.cuda, "is_available", lambda original: card.exists and not torch_is_calling())
    wrap(torch.cuda, "device_count", lambda original: int(torch.cuda.is_available()))
    vars(torch.cuda).update(Stream=Stream, Event=Event)
    for name in ("__init__", "__enter__", "__exit__"):
        wrap(torch.cuda.device, name, _ignore)
    wrap(torch.cuda.device_of, "__init__", _ignore)
    wrap(torch.Tensor, "record_stream", _ignore)


def _answer(answer, original, *args, **kwargs):
    return original(*args, **kwargs) if torch_is_calling() else answer()


def _ignore(original, *args, **kwargs):
    return None
