# mypy: allow-untyped-defs, allow-untyped-calls
"""Tensors of any torch version as NumPy arrays, and large arrays as short summaries."""

import numbers
import zlib
from collections import OrderedDict

import numpy as np
import torch

WHOLE = 2048  # arrays up to this size are kept element for element
COLUMNS = 512
_DEPTH = 8
_STAND_INS = ((np.isnan, 1234.5), (np.isposinf, 2345.6), (np.isneginf, -3456.7))
_weights = [np.zeros(0, "float32")]


def is_tensor(value):
    return torch.is_tensor(value) or isinstance(value, torch.autograd.Variable)


def data_of(tensor):
    """The same memory, outside autograd."""
    return tensor.data if isinstance(tensor, torch.autograd.Variable) else tensor


def to_array(tensor):
    """Always a copy: `numpy()` would stop the program's own tensor from being resized."""
    data = data_of(tensor)
    if data.is_sparse:
        data = data.to_dense()
    if not data.numel():
        return np.zeros(0, "float32")
    if "bfloat16" in str(getattr(data, "dtype", "")):
        data = data.float()
    return (data.cpu() if data.is_cuda else data.clone()).numpy()


def fill(tensor, array):
    data = data_of(tensor)
    if data.numel():
        source = torch.from_numpy(np.ascontiguousarray(array).reshape(-1))
        data.copy_(source.view(data.size()))


def describe(name, value):
    """The header and the bytes that stand for a tensor, an array or a number."""
    if is_tensor(value):
        array = to_array(value)
        dtype = "bfloat16" if "bfloat16" in str(getattr(value, "dtype", "")) else array.dtype.name
    else:
        array = np.asarray(value)
        dtype = array.dtype.name if isinstance(value, np.ndarray) or array.dtype.kind != "f" else "number"
    flat, checksum = np.ascontiguousarray(array).reshape(-1), None
    if flat.dtype.kind == "c":
        flat = flat.view(flat.real.dtype)
    if flat.size > WHOLE:
        if flat.dtype.kind != "f":
            checksum = zlib.crc32(flat.astype("int64").tobytes()) & 0xFFFFFFFF
        flat = _summary(flat)
    data = flat.tobytes()
    return (name, list(array.shape), dtype, flat.dtype.str, len(data), checksum), data


def _summary(flat):
    """An even sample, then random projections that every element feeds, on the scale of one element."""
    flat = flat.astype("float64" if flat.dtype == np.float64 else "float32", copy=False)
    with np.errstate(all="ignore"):
        projections = _project(flat)
        if not np.isfinite(projections).all():
            finite = flat.copy()
            for test, stand_in in _STAND_INS:
                finite[test(flat)] = stand_in
            projections = _project(finite)
    return np.concatenate([flat[:: (flat.size // COLUMNS) | 1], projections])


def _project(flat):
    rows, rest = divmod(flat.size, COLUMNS)
    if _weights[0].size <= rows:
        uniform = np.random.RandomState(0).uniform(-1, 1, 2 * rows + 1)
        _weights[0] = (uniform + 0.5 * np.sign(uniform)).astype("float32")
    weights = _weights[0][: rows + 1].astype(flat.dtype) / flat.dtype.type(np.sqrt(rows))
    projections = np.einsum("i,ij->j", weights[:rows], flat[: rows * COLUMNS].reshape(rows, COLUMNS))
    projections[:rest] += weights[rows] * flat[rows * COLUMNS :]
    return projections


def describe_all(value):
    return [describe(name, leaf) for name, leaf in _leaves(value, "", _DEPTH)]


def _leaves(value, name, depth):
    if isinstance(value, (torch.nn.Module, torch.optim.Optimizer)):
        value = value.state_dict()
    if is_tensor(value):
        if not getattr(value, "is_meta", False) and not getattr(value, "is_quantized", False):
            yield name, value
    elif isinstance(value, (np.ndarray, np.generic, numbers.Real)):
        if np.asarray(value).dtype.kind in "biufc":
            yield name, value
    elif isinstance(value, (list, tuple)) and value and all(map(_is_one_number, value)):
        # 0.3 gave numbers where today gives 0-dim tensors, and lists where today gives vectors.
        yield name, [to_array(item).reshape(-1)[0].item() if is_tensor(item) else item for item in value]
    elif depth:
        for key, item in _items(value):
            for leaf in _leaves(item, "%s[%s]" % (name, key), depth - 1):
                yield leaf


def _is_one_number(value):
    if is_tensor(value):
        return value.numel() == 1
    return isinstance(value, numbers.Real) and np.asarray(value).dtype.kind in "biuf"


def _items(value):
    if isinstance(value, (list, tuple)):
        return enumerate(value)
    if not isinstance(value, dict):
        return ()
    if set(value) == {"state", "param_groups"}:
        value = _optimiser_state(value)
    return sorted(((repr(key).lstrip("u"), item) for key, item in value.items()), key=lambda pair: pair[0])


def _optimiser_state(saved):
    """Old torch keyed the state by address, and today's groups hold options that did not exist."""
    keys = [key for group in saved["param_groups"] for key in group["params"]]
    state = OrderedDict((number, saved["state"].get(key)) for number, key in enumerate(keys))
    return {"state": state, "lr": [group.get("lr") for group in saved["param_groups"]]}
