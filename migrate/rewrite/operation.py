"""A binary operation, the same whether it is written `a + b`, `a += b`, `a.add(b)` or `torch.add(a, b)`."""

import ast
from dataclasses import dataclass

from migrate.facts import Fact
from migrate.facts.library.operators import COMPARISONS, NAMES
from migrate.rewrite.callsite import CallSite
from migrate.rewrite.code import Code

NODES = (ast.BinOp, ast.Compare, ast.AugAssign, ast.Call)
METHODS = frozenset({"add", "sub", "mul", "div", "pow", "fmod", "remainder", "atan2", "max", "min", *COMPARISONS})


@dataclass(frozen=True)
class Operation:
    node: ast.AST
    name: str
    left: ast.expr
    right: ast.expr
    a: Fact  # of `left`
    b: Fact
    in_place: bool = False
    call: CallSite | None = None

    @property
    def compares(self) -> bool:
        return self.name in COMPARISONS


def operation(code: Code, node: ast.AST) -> Operation | None:
    """`node` as an operation in which a tensor can take part."""
    found = None
    if isinstance(node, ast.BinOp):
        found = Operation(node, NAMES[type(node.op)], node.left, node.right, code.of(node.left), code.of(node.right))
    elif isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in NAMES:
        right = node.comparators[0]
        found = Operation(node, NAMES[type(node.ops[0])], node.left, right, code.of(node.left), code.of(right))
    elif isinstance(node, ast.AugAssign):
        before = code.facts.before(node)
        found = Operation(node, NAMES[type(node.op)], node.target, node.value, before, code.of(node.value), True)
    elif (call := code.call(node)) and call.name.removesuffix("_") in METHODS and call.args and call.receiver:
        name, right = call.name.removesuffix("_"), call.args[-1]
        along_a_dimension = name in ("max", "min") and not code.of(right).all(lambda value: value.is_tensor)
        if not (along_a_dimension or call.is_ours or isinstance(right, ast.Starred)):
            a, b = code.of(call.receiver), code.of(right)
            found = Operation(node, name, call.receiver, right, a, b, name != call.name, call)
    return found if found and any(value.is_tensor for value in (*found.a, *found.b)) else None
