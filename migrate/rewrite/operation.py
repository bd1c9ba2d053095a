"""A binary operation, the same whether it is written `a + b`, `a += b`, `a.add(b)` or `torch.add(a, b)`."""

import ast
from dataclasses import dataclass

from migrate.facts import Fact
from migrate.facts.library.operators import COMPARISONS, NAMES
from migrate.rewrite.callsite import CallSite
from migrate.rewrite.code import Code, Project

METHODS = frozenset({"add", "sub", "mul", "div", "pow", "fmod", "remainder", "atan2", "max", "min", *COMPARISONS})


@dataclass(slots=True)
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
    if type(node) is ast.Call and code.calls[node].name.removesuffix("_") not in METHODS:
        return None
    operations = code.project.survey(_known_operations)
    if node not in operations:
        operations[node] = _read(code, node)
    return operations[node]


def _known_operations(_: Project) -> dict[ast.AST, Operation | None]:
    return {}


def _read(code: Code, node: ast.AST) -> Operation | None:
    found = None
    if isinstance(node, ast.BinOp):
        found = Operation(node, NAMES[type(node.op)], node.left, node.right, code.of(node.left), code.of(node.right))
    elif isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in NAMES:
        right = node.comparators[0]
        found = Operation(node, NAMES[type(node.ops[0])], node.left, right, code.of(node.left), code.of(right))
    elif isinstance(node, ast.AugAssign):
        before = code.facts.before(node)
        found = Operation(node, NAMES[type(node.op)], node.target, node.value, before, code.of(node.value), True)
    elif (call := code.call(node)) and call.args and call.receiver:
        name, right = call.name.removesuffix("_"), call.args[-1]
        along_a_dimension = name in ("max", "min") and not code.of(right).all(lambda value: value.is_tensor)
        if not (along_a_dimension or call.is_ours or isinstance(right, ast.Starred)):
            a, b = code.of(call.receiver), code.of(right)
            found = Operation(node, name, call.receiver, right, a, b, name != call.name, call)
    return found if found and (found.a.has_tensor or found.b.has_tensor) else None
