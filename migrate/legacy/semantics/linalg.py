"""The LAPACK wrappers that `torch.linalg` replaced."""

from typing import Any

import torch
from torch import Tensor

from ...differences.helpers import linalg, linalg_0_3
from ..runtime.era import V03
from ..runtime.operations import removed
from ..runtime.tags import kind_of

for _name in ("gesv", "potrs", "gels", "trtrs", "eig", "btrifact", "btrisolve"):
    removed(_name, difference="linalg")(getattr(linalg, _name))
removed("potrf", difference="linalg")(linalg_0_3.potrf if V03 else linalg.potrf)


def _symmetric(a: Tensor, upper: bool) -> Tensor:
    """Only one triangle was read."""
    half = a.triu() if upper else a.tril()
    return half + (a.triu(1) if upper else a.tril(-1)).mT


@removed("potri", difference="linalg")
def potri(factor: Tensor, upper: bool = True) -> Tensor:
    return torch.cholesky_inverse(factor, upper=bool(upper))


@removed("qr", difference="linalg")
def qr(a: Tensor) -> tuple[Tensor, ...]:
    return tuple(torch.linalg.qr(a))


@removed("pstrf", difference="linalg")
def pstrf(a: Tensor, upper: bool = True, tol: float = -1) -> tuple[Tensor, Tensor]:
    """Cholesky with the largest remaining diagonal element as each pivot."""
    size, rest = len(a), _symmetric(a.detach(), upper)
    factor, order = torch.zeros_like(rest), list(range(size))
    least = tol if tol >= 0 else size * torch.finfo(a.dtype).eps * float(rest.diagonal().max())
    for step in range(size):
        best = max(range(step, size), key=lambda position: float(rest[order[position], order[position]]))
        order[step], order[best] = order[best], order[step]
        pivot = order[step]
        if rest[pivot, pivot] <= least:
            raise RuntimeError("Lapack Error in pstrf: the matrix is rank deficient or not positive semidefinite")
        factor[step] = rest[pivot] / rest[pivot, pivot].sqrt()
        rest = rest - torch.outer(factor[step], factor[step])
    factor = factor[:, order].triu()
    first = 1 if V03 and kind_of(a) else 0  # a Variable got LAPACK's own numbering
    return factor if upper else factor.T, torch.tensor(order, dtype=torch.int32, device=a.device) + first


@removed("symeig", difference="linalg")
def symeig(a: Tensor, eigenvectors: bool = False, upper: bool = True) -> tuple[Tensor, Tensor]:
    values, vectors = torch.linalg.eigh(a, UPLO="U" if upper else "L")
    return values, vectors if eigenvectors else torch.zeros_like(vectors)


@removed("btrifact_with_info", difference="linalg")
def btrifact_with_info(a: Tensor, pivot: bool = True) -> tuple[Tensor, ...]:
    return tuple(torch.linalg.lu_factor_ex(a, pivot=bool(pivot)))


@removed("btriunpack", difference="linalg")
def btriunpack(LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True) -> Any:
    permutation, lower, upper = torch.lu_unpack(LU_data, LU_pivots, unpack_data, unpack_pivots)
    return (permutation if unpack_pivots else None, *((lower, upper) if unpack_data else (None, None)))
