"""Tests that told a Variable from a bare Tensor. Today every tensor passes both."""

import ast
import copy
from typing import NamedTuple

from migrate.rewrite import CallSite, Code
from migrate.rewrite.usage import is_pure, same, without_data

VARIABLE = "torch.autograd.Variable"
ONLY_OF_VARIABLES = ("data", "grad", "grad_fn", "requires_grad", "volatile", "backward")
Block = list[ast.stmt]


class KindTest(NamedTuple):
    subject: ast.expr
    is_for_variables: bool  # else it was true of bare Tensors


class Branches(NamedTuple):
    variables: Block
    tensors: Block


def kind_test(code: Code, call: CallSite | None) -> KindTest | None:
    if call is None or not call.node.args:
        return None
    subject, asked = call.node.args[0], call.node.args[-1]
    if call.library == "builtins.hasattr":
        return KindTest(subject, True) if code.of(asked).const in ONLY_OF_VARIABLES else None
    wanted = code.facts.name(asked) if call.library == "builtins.isinstance" else call.library
    return KindTest(subject, wanted == VARIABLE) if wanted in (VARIABLE, "torch.Tensor", "torch.is_tensor") else None


def branches(code: Code, call: CallSite) -> Branches | None:
    """What ran for each kind, if the test alone decides a branch."""
    test, node, holds = kind_test(code, call), call.node, True
    parent = code.parent(node)
    condition: ast.AST = node
    if isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not):
        condition, parent, holds = parent, code.parent(parent), False
    if test is None or not is_pure(test.subject) or getattr(parent, "test", None) is not condition:
        return None
    if isinstance(parent, ast.IfExp):
        then, otherwise = [_returning(parent.body)], [_returning(parent.orelse)]
    elif isinstance(parent, ast.If):
        block = code.edit.block_of(parent)
        rest = block[block.index(parent) + 1 :]
        then, otherwise = _continued(parent.body, rest), _continued(parent.orelse, rest)
    else:
        return None
    passed, failed = (then, otherwise) if holds else (otherwise, then)
    if failed and failed[0] not in passed:
        failed = _for_the_other_kind(code, test, failed)
    return Branches(passed, failed) if test.is_for_variables else Branches(failed, passed)


def _returning(value: ast.expr) -> ast.stmt:
    return ast.Return(value)


def _continued(block: Block, rest: Block) -> Block:
    leaves = bool(block) and isinstance(block[-1], ast.Return | ast.Raise | ast.Continue | ast.Break)
    return block if leaves else [*block, *rest]


def _for_the_other_kind(code: Code, test: KindTest, block: Block) -> Block:
    """Follow an `elif` that asks for the kind which failed the first test."""
    if block and isinstance(following := block[0], ast.If):
        second = kind_test(code, code.call(following.test))
        if second and same(second.subject, test.subject) and second.is_for_variables != test.is_for_variables:
            return _continued(following.body, block[1:])
    return block


class _Unwrapped(ast.NodeTransformer):
    """The code with no difference between `x`, `x.data` and `Variable(x)`."""

    def __init__(self, subject: ast.expr) -> None:
        self._subject = subject

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return (
            node.value if same(without_data(node), self._subject) and node.attr == "data" else self.generic_visit(node)
        )

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        flags = (keyword for keyword in node.keywords if keyword.arg != "volatile")  # `volatile` has that one
        is_plain = len(node.args) == 1 and all(getattr(flag.value, "value", None) is False for flag in flags)
        return node.args[0] if is_plain and ast.unparse(node.func).rpartition(".")[2] == "Variable" else node

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        self.generic_visit(node)
        return None if same(node.targets[0], node.value) else node


def differ_only_in_wrapping(subject: ast.expr, found: Branches) -> bool:
    blocks = (_Unwrapped(subject).visit(ast.Module(copy.deepcopy(block), [])) for block in found)
    return len({ast.dump(block) for block in blocks}) == 1


def calls_itself_unwrapped(code: Code, subject: ast.expr, found: Branches) -> bool:
    """Whether a Variable only goes through the same function as its `.data`, to the same result."""
    function = code.scope(subject)
    match found.variables:
        case [ast.Return(again)]:
            wrapper = code.call(again, "Variable")
            again = wrapper.arg(0) if wrapper and len(wrapper.args) == 1 and not wrapper.node.keywords else again
        case [ast.Expr(again), ast.Return(result)] if _results(subject, found.tensors) == {_is_it(subject, result)}:
            if result is not None and not same(result, subject):
                return False
        case _:
            return False
    if not isinstance(again, ast.Call) or not isinstance(function, ast.FunctionDef):
        return False
    names = [parameter.arg for parameter in function.args.args]
    is_method = isinstance(again.func, ast.Attribute) and isinstance(code.parent(function), ast.ClassDef)
    passed = dict(zip(names[is_method:], again.args, strict=False)) | {each.arg: each.value for each in again.keywords}
    is_same_call = all(ast.unparse(without_data(passed.get(name, again))) == name for name in names[is_method:])
    return is_same_call and [callee.node for callee in code.facts.callees(again)] == [function]


def _results(subject: ast.expr, block: Block) -> set[bool | None]:
    returns = [node for statement in block for node in ast.walk(statement) if isinstance(node, ast.Return)]
    falls_off = not block or not isinstance(block[-1], ast.Return | ast.Raise)
    return {_is_it(subject, node.value) for node in returns} | ({None} if falls_off else set())


def _is_it(subject: ast.expr, result: ast.expr | None) -> bool | None:
    """Whether the result is the subject, perhaps changed in place; None where there is no result."""
    while isinstance(result, ast.Call) and isinstance(result.func, ast.Attribute) and result.func.attr.endswith("_"):
        result = result.func.value
    return None if result is None else same(result, subject)
