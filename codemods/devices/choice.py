"""Tell whether a program already chooses between the GPU and the CPU at some place."""

import ast
import re
from collections.abc import Iterator

from codemods.searching import callers
from migrate.rewrite import Code
from migrate.rewrite.usage import definition

AVAILABLE, COUNT = "torch.cuda.is_available", "torch.cuda.device_count"
# Guesses from names. A wrong one leaves a `.cuda()` as it is or ports it needlessly, and on a GPU neither shows.
LOOKS_LIKE_CPU_FLAG = re.compile(r"(?<![a-z])(no|not|disable|without)_?(use_)?(cuda|gpu)|cpu", re.IGNORECASE)
LOOKS_LIKE_GPU_FLAG = re.compile(r"cuda|gpu|device", re.IGNORECASE)


def is_chosen(code: Code, node: ast.AST) -> bool:
    """Whether `node` runs only if there is a GPU, or the user asked for one."""
    if any(choices(code, node)):
        return True
    calls = code.project.survey(callers).get(code.scope(node), [])
    return bool(calls) and all(any(choices(home, call.node)) for home, call in calls)


def choices(code: Code, node: ast.AST) -> Iterator[ast.expr]:
    """The tests that keep `node` to the GPU."""
    return (test for test, outcome in _conditions(code, node) if means_gpu(code, test, outcome))


def _conditions(code: Code, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Each test that stands before `node`, and how it must have come out."""
    for parent in code.ancestors(node):
        match parent:
            case ast.If(test, body) if node is not test:
                yield test, node in body
            case ast.IfExp(test, body) if node is not test:
                yield test, node is body
            case ast.BoolOp(operator, values):
                yield from ((value, isinstance(operator, ast.And)) for value in values[: values.index(node)])  # type: ignore[arg-type]
        if isinstance(node, ast.stmt):
            block = code.edit.block_of(node)
            for earlier in block[: block.index(node)]:
                if isinstance(earlier, ast.If) and isinstance(earlier.body[-1], ast.Return | ast.Continue):
                    yield earlier.test, False
        node = parent


def means_gpu(code: Code, test: ast.expr, outcome: bool) -> bool:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return means_gpu(code, operand, not outcome)
        case ast.BoolOp(operator, values):
            each_holds = isinstance(operator, ast.And) is outcome
            return (any if each_holds else all)(means_gpu(code, value, outcome) for value in values)
        case ast.Compare(left, [operator], [right]):
            return _comparison(code, left, operator, right) is outcome
    if (side := _side(code, test)) is not None:
        return side is outcome
    held = definition(code, test)
    return not isinstance(held, ast.Name) and _side(code, held) is outcome


def _side(code: Code, node: ast.expr) -> bool | None:
    """True if the value speaks for the GPU, False if for the CPU."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Constant(str(name)):
            return False if LOOKS_LIKE_CPU_FLAG.search(name) else True if LOOKS_LIKE_GPU_FLAG.search(name) else None
        case ast.Subscript(whole, key):
            return _side(code, key if isinstance(getattr(key, "value", None), str) else whole)
        case ast.Call(function, arguments):
            if code.facts.name(function) in (AVAILABLE, COUNT):
                return True
            sides = (_side(code, part) for part in (function, *arguments))
            return next((side for side in sides if side is not None), None)
    return None


def _comparison(code: Code, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> bool | None:
    """The outcome that speaks for the GPU."""
    agrees = isinstance(operator, ast.Eq | ast.Is | ast.In | ast.Gt | ast.GtE)
    for text in (left, right):
        if isinstance(text, ast.Constant) and isinstance(text.value, str) and (side := _side(code, text)) is not None:
            return side is agrees
    if (side := _side(code, left)) is None and (side := _side(code, definition(code, left))) is None:
        return None
    is_nothing = ast.unparse(right) in ("None", "False", "-1", "0", "''", "[]", "'-1'")
    if is_nothing and isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        agrees = not agrees
    return side is agrees
