# mypy: allow-untyped-defs, allow-untyped-calls
"""Run a stack of recurrent layers one at a time, so that the dropout between them takes the shared masks.

The old releases did so on the CPU. Today it all happens inside one kernel.
"""

import torch

from .patching import wrap


def install():
    kernels = getattr(torch, "_VF", None)
    for name in ("lstm", "gru", "rnn_tanh", "rnn_relu") if kernels else ():
        setattr(kernels, name, getattr(kernels, name))  # it only forwards its names
        wrap(kernels, name, _layer_by_layer)


def _layer_by_layer(original, values, *rest):
    is_packed = not isinstance(rest[2], bool)
    sizes, rest = (rest[:1], rest[1:]) if is_packed else ((), rest)
    state, weights, has_bias, layers, dropout, training, both_ways = rest[:7]
    if not (training and dropout and layers > 1):
        return original(values, *(sizes + rest))
    batch_first = not is_packed and rest[7]
    values = values.transpose(0, 1) if batch_first else values
    width, rows, ends = len(weights) // layers, 1 + both_ways, []
    for layer in range(layers):
        if layer:
            values = torch.nn.functional.dropout(values, dropout, True)
        part = slice(layer * rows, (layer + 1) * rows)
        start = [each[part] for each in state] if isinstance(state, (list, tuple)) else state[part]
        own = start, weights[layer * width : (layer + 1) * width], has_bias, 1, 0.0, training, both_ways
        result = original(values, *(sizes + own + (() if is_packed else (False,))))
        values = result[0]
        ends.append(result[1:])
    return (values.transpose(0, 1) if batch_first else values,) + tuple(torch.cat(each) for each in zip(*ends))
