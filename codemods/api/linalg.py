import ast
from collections.abc import Callable

from codemods.api.receivers import is_torch, may_be_torch
from migrate.differences import helper_text
from migrate.facts import Mark, Value
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Edit, Rule, fixed_if, review
from migrate.rewrite.usage import reads

rule = Rule(
    "linalg",
    "Move the LAPACK-named functions to torch.linalg",
    why="""`gesv`, `gels`, `potrf`, `symeig` and their kin are gone, as is `qr` from torch 2.14 on. Their successors
    swap the arguments, read the lower triangle where these read the upper, and return less. Where the code uses more
    than the solution, may pass a vector for a column, or may take the gradient of `potrf`, a small helper does what
    the old function did.""",
    before="x, _ = torch.gesv(torch.rand(2, 1), torch.eye(2))",
    after="x = torch.linalg.solve(torch.eye(2), torch.rand(2, 1))",
    releases=ALWAYS,
    also_cured_by=("removed-api",),
)

HELPERS = ("gesv", "potrf", "potrs", "gels", "trtrs", "eig", "btrifact", "btrisolve")
# Functions whose successor takes the same arguments.
SUCCESSORS = {"btrifact_with_info": "linalg.lu_factor_ex", "btriunpack": "lu_unpack", "qr": "linalg.qr"}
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


def as_helper(code: Code, call: CallSite, helper: str) -> list[Edit] | None:
    """None if the file has something of its own by that name."""
    name, [text] = helper.rpartition(".")[2], helper_text(helper)
    is_taken = (
        name in code.source.scopes.bound[code.source.tree] and text.splitlines()[1].strip() not in code.source.text
    )
    return None if is_taken else as_function(code, call, name, text)


def is_proven(code: Code, node: ast.expr, test: Callable[[Value], object]) -> bool:
    return code.of(node).all(test) and not code.is_only_observed(node, test)


def has_no_gradient(value: Value) -> bool:
    return value.has(Mark.PLAIN) or (value.has(Mark.FRESH) and not value.has(Mark.GRAD))


def is_matrix(value: Value) -> bool:
    return value.rank == 2


def only_first_result(code: Code, call: CallSite, template: str, **slots: ast.expr) -> list[Edit] | None:
    """Edits for `f(...)[0]` or `x, unused = f(...)`."""
    match code.parent(call.node):
        case ast.Subscript(_, ast.Constant(0)) as first:
            return [code.edit.replace(first, template, **slots)]  # type: ignore[arg-type]
        case ast.Assign([ast.Tuple([wanted, ast.Name() as unused]) as pair]) if not reads(code, unused):
            return [code.edit.replace(pair, "{x}", x=wanted), code.edit.replace(call.node, template, **slots)]  # type: ignore[arg-type]
    return None


@rule.on_call(*HELPERS, *SUCCESSORS, "potri", "symeig")
def old_function(code: Code, call: CallSite) -> Answer:
    if not may_be_torch(code, call):
        return None
    message = f"torch.{call.name} is gone"
    edits = None if call.keyword("out") else successor(code, call)
    if not edits:
        return review(call.node, f"{message}; see torch.linalg")
    return fixed_if(call.name not in ("eig", "qr") or is_torch(code, call), call.node, message, *edits)


def successor(code: Code, call: CallSite) -> list[Edit] | None:
    name, first = call.name, call.receiver
    if name in SUCCESSORS:
        return as_function(code, call, f"{{torch}}.{SUCCESSORS[name]}")
    if first is not None and not call.is_opaque:
        if name == "btrifact" and not call.args and not call.node.keywords:
            return as_function(code, call, "{torch}.linalg.lu_factor")
        is_alike = name == "potri" or is_proven(code, first, has_no_gradient if name == "potrf" else is_matrix)
        if name in CHOLESKY and is_alike:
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
        if name == "gesv" and call.args and is_alike:
            if edits := only_first_result(code, call, "{torch}.linalg.solve({a}, {b})", a=call.args[0], b=first):
                return edits
    module = "linalg_0_3" if name == "potrf" and code.is_0_3 else "linalg"
    return as_helper(code, call, f"{module}.{name}") if name in HELPERS else None
