"""`torch.utils.data`."""

from typing import Any

from torch import Tensor
from torch.utils import data
from torch.utils.data import dataloader

from ..runtime.era import TRACING, V03
from ..runtime.marks import mark_instances, replaces_when_marked
from ..runtime.switches import Function, replaces
from ..runtime.tags import kind_of
from ..tracing.recorder import relied, relied_where_built

_TENSORS = "a TensorDataset keeps data_tensor and target_tensor in `tensors` today"


@replaces(dataloader._BaseDataLoaderIter, "next")
def iterator_next(modern: None, self: Any) -> Any:
    relied("iterator-next", "a loader's iterator has no method next today; call next() on it")
    return next(self)


@replaces(data.TensorDataset, "__init__", when=V03)
def data_and_target(modern: Function, self: Any, *tensors: Tensor, **named: Tensor) -> None:
    if named:
        relied("changed-arguments", "TensorDataset takes its tensors only by position today")
    modern(self, *tensors, *(named.pop(name) for name in ("data_tensor", "target_tensor") if name in named), **named)
    if TRACING and any(t.ndim == 1 and str(t.dtype) not in ("torch.float64", "torch.int64") for t in self.tensors):
        relied(
            "dataset-dtype", "the elements of a 1-D tensor were collated as double or long, and keep their dtype today"
        )


@replaces_when_marked(data.TensorDataset, "__getitem__", when=V03)
def dataset_dtype(modern: Function, self: Any, index: Any) -> Any:
    """An element of a 1-D tensor was a Python number, which a loader collates as double or long."""
    return tuple(item.item() if item.ndim == 0 and not kind_of(item) else item for item in modern(self, index))


def _tensor_attribute(position: int) -> property:
    def get(self: Any) -> Any:
        relied("renamed-api", _TENSORS)
        return self.tensors[position]

    def put(self: Any, tensor: Tensor) -> None:
        relied("renamed-api", _TENSORS)
        tensors = list(getattr(self, "tensors", [None, None]))
        tensors[position] = tensor
        self.tensors = tuple(tensors)

    return property(get, put)


@replaces_when_marked(data.SubsetRandomSampler, "__iter__", when=V03)
def indices_as_numbers(modern: Function, self: Any) -> Any:
    if isinstance(self.indices, Tensor):
        relied_where_built(self, "data-loader", "its indices came out as numbers, and are tensors today")
    return (index.item() if isinstance(index, Tensor) else index for index in modern(self))


@replaces(data.DataLoader, "__init__")
def loose_batch_size(modern: Function, self: Any, dataset: Any, batch_size: Any = 1, *args: Any, **kwargs: Any) -> None:
    if "drop_last" in kwargs:
        kwargs["drop_last"] = _truth(kwargs["drop_last"])
    modern(self, dataset, _whole(batch_size), *args, **kwargs)


@replaces(data.BatchSampler, "__init__")
def loose_sampler_arguments(modern: Function, self: Any, sampler: Any, batch_size: Any, drop_last: Any) -> None:
    modern(self, sampler, _whole(batch_size), _truth(drop_last))


def _whole(batch_size: Any) -> Any:
    if batch_size is None or type(batch_size) is int or batch_size != int(batch_size):
        return batch_size
    relied("data-loader", "batch_size must be an int today")
    return int(batch_size)


def _truth(drop_last: Any) -> bool:
    if not isinstance(drop_last, bool):
        relied("data-loader", "drop_last must be a bool today")
    return bool(drop_last)


@replaces(data.DataLoader, "__setattr__")
def change_after_construction(modern: Function, self: Any, name: str, value: Any) -> None:
    try:
        modern(self, name, value)
    except ValueError:
        relied("data-loader", f"a DataLoader refuses a new {name} today; build a new loader")
        object.__setattr__(self, name, value)


@replaces(data.RandomSampler, "__init__")
def empty_random_sampler(modern: Function, self: Any, data_source: Any, *args: Any, **kwargs: Any) -> None:
    if args or kwargs or len(data_source):
        modern(self, data_source, *args, **kwargs)
        return
    relied("data-loader", "a sampler of an empty data set gave nothing, and raises today; test its length first")
    modern(self, [None])
    self.data_source = data_source


@replaces(data.RandomSampler, "__iter__")
def nothing_to_sample(modern: Function, self: Any) -> Any:
    return modern(self) if len(self.data_source) else iter(())


mark_instances(data.TensorDataset, data.SubsetRandomSampler)
if V03:
    data.TensorDataset.data_tensor = _tensor_attribute(0)  # type: ignore[attr-defined]
    data.TensorDataset.target_tensor = _tensor_attribute(1)  # type: ignore[attr-defined]
