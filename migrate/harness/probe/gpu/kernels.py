# mypy: allow-untyped-defs, allow-untyped-calls
"""What only CUDA has a kernel for."""

import torch


def _lu_factor(matrices, pivot=True, check_errors=False):
    if pivot:
        return _LU_FACTOR(matrices, check_errors=check_errors)
    factors, size = matrices.clone(), min(matrices.shape[-2:])
    for step in range(size):
        at, rest = slice(step, step + 1), slice(step + 1, None)
        factors[..., rest, at] /= factors[..., at, at]
        factors[..., rest, rest] -= factors[..., rest, at] * factors[..., at, rest]
    is_zero = factors.diagonal(0, -2, -1) == 0
    first_zero = ((is_zero.int().argmax(-1) + 1) * is_zero.any(-1)).int()
    if check_errors and first_zero.any():
        raise RuntimeError("linalg.lu_factor: a pivot is zero")
    return factors, torch.arange(1, size + 1, dtype=torch.int32).expand(is_zero.shape).contiguous(), first_zero


_LU_FACTOR = torch.ops.aten.linalg_lu_factor_ex.default
ON_THE_GPU = {_LU_FACTOR: _lu_factor}
