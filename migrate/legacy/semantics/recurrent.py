"""Recurrent layers and packed sequences."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils import rnn

from .. import project
from ..runtime.era import V03
from ..runtime.marks import replaces_when_marked
from ..runtime.operations import as_old, old_methods, variable_kind
from ..runtime.switches import Function, provide, replaces
from ..tracing.recorder import relied

_ModernPacked: Any = rnn.PackedSequence
_CONVERSIONS = ("cpu", "cuda", "to", "double", "float", "half", "long", "int", "short", "char", "byte")
_WAS_A_LIST = "batch_sizes was a list, and is a tensor today"


class _Pair(NamedTuple):
    data: Tensor
    batch_sizes: Any


class PackedSequence(_Pair):
    """A pair, where today there are four fields. In 0.3 `batch_sizes` is a list."""

    def __init__(self, data: Tensor, batch_sizes: Any) -> None:
        if project.is_calling(sys._getframe(1)) and isinstance(batch_sizes, list):
            relied("packed-sequence", "batch_sizes was a list, and must be a tensor today")

    def __iter__(self) -> Iterator[Any]:
        if project.is_calling(sys._getframe(1)):
            relied("packed-sequence", "a PackedSequence had two fields, and has four today; unpack its [:2]")
        return super().__iter__()

    def __len__(self) -> int:
        if project.is_calling(sys._getframe(1)):
            relied("packed-sequence", "a PackedSequence had two fields, and has four today")
        return 2

    def __getitem__(self, index: Any) -> Any:
        if V03 and index == 1 and project.is_calling(sys._getframe(1)):
            relied("packed-sequence", _WAS_A_LIST)
        return super().__getitem__(index)

    @property
    def batch_sizes(self) -> Any:
        if V03 and project.is_calling(sys._getframe(1)):
            relied("packed-sequence", _WAS_A_LIST)
        return super().batch_sizes

    def __getattr__(self, name: str) -> Any:
        if name == "is_cuda":
            return self.data.is_cuda
        if name not in _CONVERSIONS:
            raise AttributeError(f"'PackedSequence' object has no attribute {name!r}")
        return lambda *args, **kwargs: PackedSequence(old_methods[name](self.data, *args, **kwargs), self.batch_sizes)


def to_modern(value: Any) -> Any:
    if not isinstance(value, PackedSequence):
        return value
    return _ModernPacked(value.data, torch.as_tensor(value.batch_sizes, device="cpu"))


def to_old(value: Any, kind: int) -> Any:
    if not isinstance(value, _ModernPacked) or value.sorted_indices is not None:
        return value
    return PackedSequence(as_old(value.data, kind), value.batch_sizes.tolist() if V03 else value.batch_sizes)


provide(rnn, "PackedSequence", PackedSequence)


@replaces(rnn, "pack_padded_sequence")
def pack_padded(modern: Function, input: Tensor, lengths: Any, batch_first: Any = False, **kwargs: Any) -> Any:
    if isinstance(lengths, Tensor) and lengths.is_cuda:
        relied("packed-sequence", "the lengths could be on any device, and must be on the CPU today")
    if isinstance(lengths, Tensor) and lengths.ndim > 1:
        relied("packed-sequence", "the lengths must be a vector today")
    if not isinstance(batch_first, bool):
        relied("rnn-flags", "batch_first must be of type bool today")
    return to_old(
        modern(input, [int(length) for length in lengths], bool(batch_first), **kwargs), variable_kind([input])
    )


@replaces(rnn, "pack_sequence")
def pack(modern: Function, sequences: Any, **kwargs: Any) -> Any:
    return to_old(modern(sequences, **kwargs), variable_kind([sequences]))


@replaces(rnn, "pad_packed_sequence")
def pad_packed(modern: Function, sequence: Any, *args: Any, **kwargs: Any) -> Any:
    padded, lengths = modern(
        to_modern(PackedSequence(*sequence[:]) if len(sequence) == 2 else sequence), *args, **kwargs
    )
    if not V03:
        return padded, lengths
    relied("packed-sequence", "the lengths came back as a list, and are a tensor today")
    return as_old(padded, variable_kind([sequence[0]])), lengths.tolist()


@replaces_when_marked(nn.RNNBase, "__init__")
def rnn_flags(modern: Function, self: nn.RNNBase, *args: Any, **kwargs: Any) -> None:
    """Any true or false value served as a flag."""
    names = ("mode", "input_size", "hidden_size", "num_layers", "bias", "batch_first", "dropout", "bidirectional")
    kwargs.update(zip(names, args, strict=False))
    wanted = dict.fromkeys(names[1:4], int) | dict.fromkeys(("bias", "batch_first", "bidirectional"), bool)
    for name, kind in wanted.items():
        if name in kwargs and type(kwargs[name]) is not kind:
            relied("rnn-flags", f"{name} must be of type {kind.__name__} today")
            kwargs[name] = kind(kwargs[name])
    if isinstance(kwargs.get("dropout"), bool):
        relied("rnn-flags", "dropout must be a number today, not a bool")
        kwargs["dropout"] = float(kwargs["dropout"])
    modern(self, **kwargs)


@replaces_when_marked((nn.RNNCell, nn.GRUCell, nn.LSTMCell), "forward", when=V03)
def broadcast_hidden_state(modern: Function, self: nn.RNNCellBase, input: Tensor, hx: Any = None) -> Any:
    def fitted(state: Tensor) -> Tensor:
        if input.ndim != 2 or state.shape == (len(input), self.hidden_size):
            return state
        relied("same-size-fallback", "the hidden state was broadcast over the batch, which raises today; expand it")
        return state.expand(len(input), self.hidden_size)

    return modern(self, input, hx if hx is None else fitted(hx) if isinstance(hx, Tensor) else tuple(map(fitted, hx)))
