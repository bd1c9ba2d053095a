"""The NumPy of that time, 1.16 or earlier."""

from collections.abc import Iterator
from types import GeneratorType
from typing import Any

import numpy as np

from ..runtime.era import TRACING
from ..runtime.lost_methods import restore_method
from ..runtime.switches import Function, provide, replaces
from ..tracing.recorder import relied

_HEADER_SIZE = 64  # enough of an array's file to hold its dtype
_FUNCTIONS: dict[str, Any] = {
    "in1d": lambda values, tests, **options: np.isin(values, tests, **options).ravel(),
    "asscalar": lambda array: array.item(),
    "asfarray": lambda values, dtype=np.float64: np.asarray(values, dtype),
}
for _name, _value in _FUNCTIONS.items():
    if _name not in vars(np):
        provide(np, _name, _value, "numpy-alias")
restore_method("numpy.ndarray.ptp", np.ptp, "numpy-alias")


@replaces(np, "array", "asarray", "asanyarray")
def ragged_array(modern: Function, *args: Any, **kwargs: Any) -> Any:
    """Rows of different lengths made an array of objects."""
    if kwargs.get("copy") is False:
        kwargs["copy"] = None
        relied("numpy-arguments", "copy=False copied if it had to, and raises today; None means that now")
    try:
        return modern(*args, **kwargs)
    except ValueError as error:
        if "inhomogeneous" not in str(error) or len(args) != 1 or kwargs.get("dtype") is not None:
            raise
    relied("ragged-array", "rows of different lengths made an array of objects; today that needs dtype=object")
    return modern(*args, **kwargs | {"dtype": object})


def _as_array(values: Any) -> Any:
    is_nested = isinstance(values, list | tuple) and values and isinstance(values[0], list | tuple | np.ndarray)
    return ragged_array(np.asarray, values) if is_nested else values


@replaces(np.random, "choice", "permutation")
@replaces(np, "shape", "take", "delete", "array_split")
def ragged_first_argument(modern: Function, *args: Any, **kwargs: Any) -> Any:
    try:
        return modern(*args, **kwargs)
    except ValueError as error:
        if "inhomogeneous" not in str(error) or not args:
            raise
    return modern(_as_array(args[0]), *args[1:], **kwargs)


@replaces(np, "save")
def save_ragged(modern: Function, file: Any, arr: Any, *args: Any, **kwargs: Any) -> Any:
    return modern(file, _as_array(arr), *args, **kwargs)


@replaces(np, "stack", "vstack", "hstack", "dstack", "column_stack")
def stack_any_iterable(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if args and (isinstance(args[0], Iterator) or not hasattr(args[0], "__getitem__")):
        relied("numpy-arguments", "NumPy stacks only a sequence today")
        args = (list(args[0]), *args[1:])
    return modern(*args, **kwargs)


@replaces(np, "sum")
def sum_of_generator(modern: Function, a: Any, *args: Any, **kwargs: Any) -> Any:
    """It was handed to Python's `sum`, and `axis` and `dtype` were ignored."""
    if not isinstance(a, GeneratorType):
        return modern(a, *args, **kwargs)
    relied("numpy-arguments", "np.sum refuses a generator today; Python's sum is what it called")
    return sum(a)


@replaces(np, "linspace")
def fractional_count(modern: Function, start: Any, stop: Any, num: Any = 50, *args: Any, **kwargs: Any) -> Any:
    if isinstance(num, float):
        relied("numpy-arguments", "linspace needs a whole number of points today")
    return modern(start, stop, int(num), *args, **kwargs)


@replaces(np, "load")
def load_pickles(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if len(args) > 2 or "allow_pickle" in kwargs:
        return modern(*args, **kwargs)
    loaded = modern(*args, **kwargs, allow_pickle=True)
    if TRACING and _was_pickled(loaded):
        relied("numpy-arguments", "np.load read pickled objects, and refuses them today without allow_pickle=True")
    return loaded


def _was_pickled(loaded: Any) -> bool:
    if isinstance(loaded, np.lib.npyio.NpzFile) and loaded.zip:
        headers = (loaded.zip.open(name).read(_HEADER_SIZE) for name in loaded.zip.namelist())
        return any(b"'|O'" in header for header in headers)
    return not isinstance(loaded, np.ndarray) or loaded.dtype.hasobject


@replaces(np, "fromstring")
def binary_string(modern: Function, string: Any, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("sep") or len(args) > 2:
        return modern(string, *args, **kwargs)
    relied("numpy-alias", "fromstring no longer reads bytes; frombuffer does")
    kwargs.pop("sep", None)
    return np.frombuffer(string.encode() if isinstance(string, str) else string, *args, **kwargs).copy()


@replaces(np, "genfromtxt")
def text_as_bytes(modern: Function, *args: Any, **kwargs: Any) -> Any:
    if "encoding" in kwargs or (args[1] if len(args) > 1 else kwargs.get("dtype", float)) is not None:
        return modern(*args, **kwargs)
    relied("numpy-arguments", "genfromtxt read text as bytes where it chose the dtype")
    return modern(*args, **kwargs, encoding="bytes")
