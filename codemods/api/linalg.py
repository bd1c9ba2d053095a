import ast

from codemods.api.receivers import is_torch, may_be_torch
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Edit, Rule, fixed_if, review
from migrate.rewrite.usage import reads

rule = Rule(
    "linalg",
    "Move the LAPACK-named functions to torch.linalg",
    why="""`gesv`, `gels`, `potrf`, `symeig` and their kin are gone, as is `qr` from torch 2.14 on. Their successors
    swap the arguments, read the lower triangle where these read the upper, and return less. Where the code uses more
    than the solution, a small helper returns what the old function did.""",
    before="x, _ = torch.gesv(torch.rand(2, 1), torch.eye(2))",
    after="x = torch.linalg.solve(torch.eye(2), torch.rand(2, 1))",
    releases=ALWAYS,
    also_cured_by=("removed-api",),
)

HELPERS = {
    "gesv": '''
def gesv(b, a):
    """torch.gesv of PyTorch 0.4: the solution of a @ x = b, and the LU factors of a."""
    return {torch}.linalg.solve(a, b.unsqueeze(1) if b.dim() == 1 else b), {torch}.linalg.lu_factor(a)[0]
''',
    "gels": '''
def gels(b, a):
    """torch.gels of PyTorch 0.4: the least-squares solution above rows whose squares sum to the residual."""
    b = b.unsqueeze(1) if b.dim() == 1 else b
    factors, scales = {torch}.geqrf(a.detach())
    solution = {torch}.linalg.lstsq(a, b, driver="gels").solution
    rest = {torch}.ormqr(factors, scales, b.detach(), transpose=True)[a.size(1):]
    return {torch}.cat([solution, rest]), factors
''',
    "trtrs": '''
def trtrs(b, a, upper=True, transpose=False, unitriangular=False):
    """torch.trtrs of PyTorch 0.4: the solution of a triangular system, and a."""
    b = b.unsqueeze(1) if b.dim() == 1 else b
    matrix, upper = (a.t(), not upper) if transpose else (a, upper)
    return {torch}.linalg.solve_triangular(matrix, b, upper=upper, unitriangular=unitriangular), a
''',
    "eig": '''
def eig(a, eigenvectors=False):
    """torch.eig of PyTorch 0.4: (real, imaginary) pairs, and vectors with a complex pair in two columns."""
    values, vectors = {torch}.linalg.eig(a)
    vectors = {torch}.where(values.imag < 0, -vectors.imag, vectors.real)
    return {torch}.view_as_real(values), vectors if eigenvectors else a.new()
''',
    "btrisolve": '''
def btrisolve(b, factors, pivots):
    """torch.btrisolve of PyTorch 0.4, which also took a batch of vectors."""
    if b.dim() == 2:
        return {torch}.linalg.lu_solve(factors, pivots, b.unsqueeze(2)).squeeze(2)
    return {torch}.linalg.lu_solve(factors, pivots, b)
''',
}
# Functions whose successor takes the same arguments.
SUCCESSORS = {
    "btrifact": "linalg.lu_factor",
    "btrifact_with_info": "linalg.lu_factor_ex",
    "btriunpack": "lu_unpack",
    "qr": "linalg.qr",
}
# Those that took `upper=True` after this many more arguments.
CHOLESKY = {"potrf": ("linalg.cholesky", 0), "potri": ("cholesky_inverse", 0), "potrs": ("cholesky_solve", 1)}


def as_function(code: Code, call: CallSite, name: str, helper: str = "") -> list[Edit]:
    """Call `name` with the receiver as its first argument."""
    if not call.is_method or call.receiver is None:
        return [code.edit.replace(call.node.func, name, helper=helper)]
    given = code.edit.arguments(call.node)
    slots = {f"argument{at}": code.source.span(node) for at, node in enumerate(given)}
    template = ", ".join(["{receiver}", *(f"{{{slot}}}" for slot in slots)])
    return [code.edit.replace(call.node, f"{name}({template})", helper=helper, receiver=call.receiver, **slots)]


def only_first_result(code: Code, call: CallSite, template: str, **slots: ast.expr) -> list[Edit] | None:
    """Edits for `f(...)[0]` or `x, unused = f(...)`."""
    match code.parent(call.node):
        case ast.Subscript(_, ast.Constant(0)) as first:
            return [code.edit.replace(first, template, **slots)]  # type: ignore[arg-type]
        case ast.Assign([ast.Tuple([wanted, ast.Name() as unused]) as pair]) if not reads(code, unused):
            return [code.edit.replace(pair, "{x}", x=wanted), code.edit.replace(call.node, template, **slots)]  # type: ignore[arg-type]
    return None


@rule.on_call(*HELPERS, *SUCCESSORS, *CHOLESKY, "symeig")
def old_function(code: Code, call: CallSite) -> Answer:
    if not may_be_torch(code, call):
        return None
    message = f"torch.{call.name} is gone"
    edits = None if call.keyword("out", "info") else successor(code, call)
    if not edits:
        return review(call.node, f"{message}; see torch.linalg")
    return fixed_if(call.name not in ("eig", "qr") or is_torch(code, call), call.node, message, *edits)


def successor(code: Code, call: CallSite) -> list[Edit] | None:
    name, first = call.name, call.receiver
    if name in SUCCESSORS:
        return as_function(code, call, f"{{torch}}.{SUCCESSORS[name]}")
    if first is not None and not call.is_opaque:
        if name in CHOLESKY:
            new, others = CHOLESKY[name]
            slots = {"a": first, "b": call.arg(0) or "", "upper": call.arg(others, "upper") or "True"}
            return [code.edit.replace(call.node, f"{{torch}}.{new}({{a}}, {'{b}, ' * others}upper={{upper}})", **slots)]  # type: ignore[arg-type]
        if name == "symeig":
            upper = call.arg(1, "upper")
            half = "'U'" if upper is None else "'U' if {upper} else 'L'"
            if isinstance(upper, ast.Constant):
                half = "'U'" if upper.value else "'L'"
            values = only_first_result(
                code, call, f"{{torch}}.linalg.eigvalsh({{a}}, UPLO={half})", a=first, upper=upper or first
            )
            return values or [
                code.edit.replace(
                    call.node, f"{{torch}}.linalg.eigh({{a}}, UPLO={half})", a=first, upper=upper or first
                )
            ]
        if name == "gesv" and call.args and (code.of(first).one.rank or 0) > 1:
            if edits := only_first_result(code, call, "{torch}.linalg.solve({a}, {b})", a=call.args[0], b=first):
                return edits
    is_taken = name in code.source.scopes.bound[code.source.tree] and f"torch.{name} of PyTorch" not in code.source.text
    return None if name not in HELPERS or is_taken else as_function(code, call, name, HELPERS[name])
