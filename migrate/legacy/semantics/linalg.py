"""The LAPACK wrappers that `torch.linalg` replaced."""

from typing import Any

import torch
from torch import Tensor

from ..runtime.era import V03
from ..runtime.operations import removed
from ..runtime.tags import kind_of


def _columns(b: Tensor) -> Tensor:
    return b.unsqueeze(1) if b.ndim == 1 else b


def _symmetric(a: Tensor, upper: bool) -> Tensor:
    """Only one triangle was read."""
    half = a.triu() if upper else a.tril()
    return half + (a.triu(1) if upper else a.tril(-1)).mT


@removed("gesv", difference="linalg")
def gesv(b: Tensor, a: Tensor) -> tuple[Tensor, Tensor]:
    return torch.linalg.solve(a, _columns(b)), torch.linalg.lu_factor(a.detach())[0]


@removed("potrf", difference="linalg")
def potrf(a: Tensor, upper: bool = True) -> Any:
    return torch.linalg.cholesky(_symmetric(a, upper), upper=bool(upper))


@removed("potri", difference="linalg")
def potri(factor: Tensor, upper: bool = True) -> Tensor:
    return torch.cholesky_inverse(factor, upper=bool(upper))


@removed("potrs", difference="linalg")
def potrs(b: Tensor, factor: Tensor, upper: bool = True) -> Tensor:
    return torch.cholesky_solve(_columns(b), factor, upper=bool(upper))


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


@removed("trtrs", difference="linalg")
def trtrs(
    b: Tensor, a: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> tuple[Tensor, Tensor]:
    matrix, upper = (a.mT, not upper) if transpose else (a, bool(upper))
    return torch.linalg.solve_triangular(matrix, _columns(b), upper=upper, unitriangular=unitriangular), a.clone()


@removed("symeig", difference="linalg")
def symeig(a: Tensor, eigenvectors: bool = False, upper: bool = True) -> tuple[Tensor, Tensor]:
    values, vectors = torch.linalg.eigh(a, UPLO="U" if upper else "L")
    return values, vectors if eigenvectors else torch.zeros_like(vectors)


@removed("eig", difference="linalg")
def eig(a: Tensor, eigenvectors: bool = False) -> tuple[Tensor, Tensor]:
    """Values were (real, imaginary) rows. A conjugate pair's vectors were its real and its imaginary part."""
    values, vectors = torch.linalg.eig(a.detach())
    packed = torch.where(values.imag < 0, -vectors.imag, vectors.real)
    return torch.view_as_real(values).clone(), packed if eigenvectors else packed.new_empty(0)


@removed("gels", difference="linalg")
def gels(b: Tensor, a: Tensor) -> tuple[Tensor, Tensor]:
    """Below the solution came rows whose squares sum to the residual."""
    b, (rows, columns) = _columns(b), a.shape
    if rows < columns:
        return torch.linalg.pinv(a) @ b, torch.geqrf(a.detach().T)[0].T
    factored, reflectors = torch.geqrf(a.detach())
    rotated = torch.ormqr(factored, reflectors, b, transpose=True)
    solution = torch.linalg.solve_triangular(factored[:columns], rotated[:columns], upper=True)
    return torch.cat([solution, rotated[columns:]]), factored


@removed("btrifact_with_info", difference="linalg")
def btrifact_with_info(a: Tensor, pivot: bool = True) -> tuple[Tensor, ...]:
    return tuple(torch.linalg.lu_factor_ex(a, pivot=bool(pivot)))


@removed("btrifact", difference="linalg")
def btrifact(a: Tensor, info: Tensor | None = None, pivot: bool = True) -> tuple[Tensor, Tensor]:
    factors, pivots, status = btrifact_with_info(a, pivot)
    if info is not None:
        info.resize_as_(status).copy_(status)
    elif status.any():
        raise RuntimeError(f"failed to factorize batch element {int(status.nonzero()[0])}")
    return factors, pivots


@removed("btrisolve", difference="linalg")
def btrisolve(b: Tensor, factors: Tensor, pivots: Tensor) -> Any:
    if b.ndim == factors.ndim:
        return torch.linalg.lu_solve(factors, pivots, b)
    return torch.linalg.lu_solve(factors, pivots, b.unsqueeze(-1)).squeeze(-1).contiguous()


@removed("btriunpack", difference="linalg")
def btriunpack(LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True) -> Any:
    permutation, lower, upper = torch.lu_unpack(LU_data, LU_pivots, unpack_data, unpack_pivots)
    return (permutation if unpack_pivots else None, *((lower, upper) if unpack_data else (None, None)))
