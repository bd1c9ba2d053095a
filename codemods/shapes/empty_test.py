import ast
import operator
from collections.abc import Callable

from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.usage import is_condition, is_pure

rule = Rule(
    "empty-test",
    "Test for an empty tensor with numel()",
    why="""An empty tensor had no dimensions in 0.3 and exactly one in 0.4, so code told it by its rank. Today
    it keeps all its dimensions, and such a test never sees it.""",
    before="""
        hits = (torch.rand(5) > 2).nonzero()
        found = hits.dim() > 0
    """,
    after="""
        hits = (torch.rand(5) > 2).nonzero()
        found = hits.numel() > 0
    """,
)

COMPARE: dict[type[ast.cmpop], Callable[[int, int], bool]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge, ast.Is: operator.eq, ast.IsNot: operator.ne,
}  # fmt: skip
MESSAGE = "an empty tensor keeps its dimensions today, so its rank no longer gives it away"


def sized(code: Code, node: ast.AST | None) -> ast.expr | None:
    """The `x` of `x.size()` or `x.shape`, where it is a tensor."""
    if isinstance(node, ast.Attribute) and node.attr == "shape":
        return node.value if code.of(node.value).all(lambda value: value.is_tensor) else None
    call = code.call(node, "size")
    return call.receiver if call and call.is_method and not call.args and code.tensor(call) else None


@rule.on_call("dim", "ndimension", "len")
def rank(code: Code, call: CallSite) -> Answer:
    tensor = sized(code, call.arg(0)) if call.name == "len" else call.receiver if code.tensor(call) else None
    if tensor is None or isinstance(code.statement(call.node), ast.Assert):
        return None
    match code.parent(call.node):
        case ast.Compare(left, [op], [right]) as test if type(op) in COMPARE:
            bound = code.of(right if left is call.node else left).const
            if type(bound) is not int:
                return None
            holds = COMPARE[type(op)]
            return by_count(code, test, tensor, lambda n: holds(n, bound) if left is call.node else holds(bound, n))
        case ast.Assign() | ast.Return() if code.of(tensor).any(lambda value: value.has(Mark.SELECTED)) and is_pure(
            tensor
        ):
            edit = code.edit.wrap(call.node, f"{{it}} if {{x}}.numel() else {0 if code.is_0_3 else 1}", x=tensor)
            return fixed(call.node, MESSAGE, edit)
    return by_count(code, call.node, tensor, bool) if is_condition(code, call.node) else None


@rule.on(ast.Call, ast.Attribute, ast.Name)
def truth(code: Code, node: ast.expr) -> Answer:
    if not code.is_0_3:
        return None
    if isinstance(node, ast.Name):
        selection = code.of(node).all(lambda value: value.is_tensor and value.has(Mark.SELECTED) and not value.selects)
        return by_count(code, node, node, bool) if selection and is_condition(code, node) else None
    tensor = sized(code, node)
    if tensor is None:
        return None
    match code.parent(node):
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [other]) as test if left is node and is_no_size(other):
            return by_count(code, test, tensor, lambda n: COMPARE[type(op)](n, 0))
    return by_count(code, node, tensor, bool) if is_condition(code, node) else None


def is_no_size(node: ast.expr) -> bool:
    return ast.unparse(node).rpartition(".")[2] in ("()", "Size()", "Size([])", "Size(())")


def by_count(code: Code, test: ast.expr, tensor: ast.expr, holds: Callable[[int], bool]) -> Answer:
    """Rewrite a test of the rank if all it can tell is whether the tensor is empty."""
    known = code.of(tensor)
    ranks = {value.rank for value in known if value.is_tensor or value.is_unknown}
    if None in ranks or not known.any(lambda value: value.has(Mark.SELECTED)):
        ranks = set(range(1, 7))
    when_empty = holds(0 if code.is_0_3 else 1)
    if any(holds(rank) == when_empty for rank in ranks if rank is not None):
        return None
    template = "{x}.numel() == 0" if when_empty else "{x}.numel() > 0"
    in_not = isinstance(code.parent(test), ast.UnaryOp)
    if not isinstance(test, ast.Compare) and in_not:
        template = "{x}.numel()"
    return fixed(test, MESSAGE, code.edit.replace(test, template, x=tensor))
