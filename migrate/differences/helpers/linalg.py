"""The LAPACK wrappers that `torch.linalg` replaced. All took a vector on the right as one column."""


def gesv(b, a):
    """torch.gesv of PyTorch 0.4: the solution of a @ x = b, and the LU factors of a."""
    import torch

    return torch.linalg.solve(a, b.unsqueeze(1) if b.dim() == 1 else b), torch.linalg.lu_factor(a.detach())[0]


def potrf(a, upper=True):
    """torch.potrf of PyTorch 0.4: a Cholesky factor, with all of the gradient in the triangle that is read."""
    import torch

    half = a.t().tril() if upper else a.tril()
    return torch.linalg.cholesky(half + half.tril(-1).t(), upper=bool(upper))


def potrs(b, factor, upper=True):
    """torch.potrs of PyTorch 0.4, which took a vector as one column."""
    import torch

    return torch.cholesky_solve(b.unsqueeze(1) if b.dim() == 1 else b, factor, upper=bool(upper))


def gels(b, a):
    """torch.gels of PyTorch 0.4: the least-squares solution above rows whose squares sum to the residual."""
    import torch

    b, (rows, columns) = b.unsqueeze(1) if b.dim() == 1 else b, a.shape
    if rows < columns:
        return torch.linalg.pinv(a) @ b, torch.geqrf(a.detach().t())[0].t()
    solution = torch.linalg.lstsq(a, b, driver="gels").solution
    factors, scales = torch.geqrf(a.detach())
    return torch.cat([solution, torch.ormqr(factors, scales, b.detach(), transpose=True)[columns:]]), factors


def trtrs(b, a, upper=True, transpose=False, unitriangular=False):
    """torch.trtrs of PyTorch 0.4: the solution of a triangular system, and a copy of a."""
    import torch

    b = b.unsqueeze(1) if b.dim() == 1 else b
    matrix, upper = (a.t(), not upper) if transpose else (a, bool(upper))
    return torch.linalg.solve_triangular(matrix, b, upper=upper, unitriangular=bool(unitriangular)), a.clone()


def eig(a, eigenvectors=False):
    """torch.eig of PyTorch 0.4: (real, imaginary) pairs, and vectors with a complex pair in two columns."""
    import torch

    values, vectors = torch.linalg.eig(a.detach())
    vectors = torch.where(values.imag < 0, -vectors.imag, vectors.real)
    return torch.view_as_real(values), vectors if eigenvectors else vectors.new_empty(0)


def btrifact(a, info=None, pivot=True):
    """torch.btrifact of PyTorch 0.4, which wrote each matrix's status into info, if given, and did not raise."""
    import torch

    factors, pivots, status = torch.linalg.lu_factor_ex(a, pivot=bool(pivot), check_errors=info is None)
    if info is not None:
        info.resize_(status.shape).copy_(status)
    return factors, pivots


def btrisolve(b, factors, pivots):
    """torch.btrisolve of PyTorch 0.4, which also took a batch of vectors."""
    import torch

    if b.dim() == 2:
        return torch.linalg.lu_solve(factors, pivots, b.unsqueeze(2)).squeeze(2).contiguous()
    return torch.linalg.lu_solve(factors, pivots, b)
