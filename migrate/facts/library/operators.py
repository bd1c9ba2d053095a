"""Arithmetic, comparisons and their method forms, by the operation's torch name."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from migrate.facts import shapes
from migrate.facts.library import linear
from migrate.facts.library.derive import VOLATILE, as_tensor, broadcast, combined, elementwise, single
from migrate.facts.state import State
from migrate.facts.values import (
    BOOL,
    NOTHING,
    STR,
    UNKNOWN,
    DType,
    Fact,
    Kind,
    Mark,
    Value,
    constant,
    join,
    tuple_of,
)

NAMES: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder", ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or",
    ast.BitXor: "xor", ast.LShift: "lshift", ast.RShift: "rshift",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
}  # fmt: skip
LONGEST_NAME = 40  # strings are followed only as far as they can name an attribute
COMPARISONS = frozenset({"eq", "ne", "lt", "le", "gt", "ge"})
LOGICAL = frozenset({"and", "or", "xor", "mul", "max", "min"})  # two masks give a mask
FOLDED: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv,
    "floor_divide": operator.floordiv, "remainder": operator.mod,
}  # fmt: skip


def binary(state: State, node: ast.AST, name: str, left: Fact, right: Fact) -> Fact:
    return join(*[pair(state, node, name, a, b) for a in left for b in right or (UNKNOWN,)])


def pair(state: State, node: ast.AST, name: str, left: Value, right: Value) -> Value | Fact:
    kinds = left.kind, right.kind
    if Kind.STR in kinds and name not in COMPARISONS:
        is_known = name == "add" and isinstance(left.const, str) and isinstance(right.const, str)
        return constant(left.const + right.const) if is_known and len(left.const) < LONGEST_NAME else STR
    if Kind.NONE in kinds:
        return BOOL if name in ("eq", "ne") else NOTHING
    if Kind.TENSOR in kinds:
        return _tensors(state, node, name, left, right)
    if Kind.ARRAY in kinds:
        return _arrays(name, left, right)
    if name in COMPARISONS:
        # In 0.3 and 0.4 `a > b` was a mask, if either turns out to be a tensor.
        return Value(Kind.UNKNOWN, DType.MASK, marks=_flavour(left, right)) if Kind.UNKNOWN in kinds else BOOL
    if left.is_number and right.is_number:
        return _numbers(name, left, right)
    if left.is_sequence or right.is_sequence:
        return _sequences(state, node, name, left, right)
    both_masks = left.dtype is right.dtype is DType.MASK and name in LOGICAL
    result = Value(Kind.UNKNOWN, DType.MASK if both_masks else None, marks=_flavour(left, right))
    return combined(result, *(side for side in (left, right) if side.has(VOLATILE)))


def _flavour(left: Value, right: Value) -> int:
    """An unknown that is plain can still be a number, which goes with a Variable too."""
    return Mark.PLAIN if all(side.has(Mark.PLAIN) or side.is_number for side in (left, right)) else 0


def _sign(name: str, left: Value, right: Value) -> int:
    if name in COMPARISONS or (name == "remainder" and right.has(Mark.NON_NEGATIVE)):
        return Mark.NON_NEGATIVE
    return 0 if name == "sub" else left.marks & right.marks & Mark.NON_NEGATIVE


def _numbers(name: str, left: Value, right: Value) -> Value:
    marks = _sign(name, left, right) | (left.marks | right.marks) & Mark.GPU
    if name == "add":
        marks |= (left.marks | right.marks) & Mark.COUNTED
    small = all(value.const is not None and abs(value.const) < 2**40 for value in (left, right))
    if small and name in FOLDED and (right.const or name in ("add", "sub", "mul")):
        return constant(FOLDED[name](left.const, right.const)).marked(marks)
    dtypes = {left.dtype, right.dtype}
    if name == "div" or DType.FLOAT in dtypes:
        return Value(Kind.NUMBER, DType.FLOAT, marks=marks)
    unsure = None in dtypes or (name == "pow" and not right.has(Mark.NON_NEGATIVE))
    return Value(Kind.NUMBER, None if unsure else DType.LONG, marks=marks)


def _tensors(state: State, node: ast.AST, name: str, left: Value, right: Value) -> Value | Fact:
    if name == "matmul":
        product = linear.product(as_tensor(left), as_tensor(right))
        return single(state, product) if left.rank == right.rank == 1 else product
    tensor, other = (left, right) if left.is_tensor else (right, left)
    if other.is_tensor and tensor.shape == () and other.shape != ():
        tensor, other = other, tensor  # a 0-dim operand took the other's dtype
    dtype = tensor.dtype or (other.dtype if other.is_tensor and other.shape != () else None)
    if name in COMPARISONS:
        dtype = DType.MASK
    elif dtype is DType.MASK:
        negation = name == "sub" and left.const == 1
        logical = name in LOGICAL and not (other.is_number or other.is_byte)
        dtype = DType.MASK if negation or logical else DType.BYTE
    marks = _sign(name, left, right)
    if other.is_tensor:
        result = broadcast(tensor, other, dtype).marked(marks)
    else:
        result = elementwise(tensor, dtype, add=marks | _range(name, tensor, other))
    if dtype is DType.BYTE and tensor.is_mask:
        result = result.but(origins=result.origins | {node})
    if other.is_tensor or other.is_number:
        return result
    if other.has(VOLATILE):
        result = combined(result, other)
    # The other operand is a number, and the shape stays, or it is a tensor of any shape.
    return join(result, combined(result, other).but(shape=None).marked(drop=Mark.SCALAR))


def _range(name: str, tensor: Value, other: Value) -> int:
    """Label smoothing such as `ones + 0.1` or `rand * 0.5 + 0.7`."""
    above_one = name == "add" and tensor.has(Mark.FRESH) and isinstance(other.const, float)
    return Mark.SATURATING if above_one else tensor.marks & Mark.FRESH


def _arrays(name: str, left: Value, right: Value) -> Value:
    if name == "matmul":
        return Value(Kind.ARRAY, shape=shapes.product(left.shape, right.shape))
    shape = shapes.broadcast(*(() if value.is_number else value.shape for value in (left, right)))
    if name in COMPARISONS:
        return Value(Kind.ARRAY, DType.MASK, shape)
    dtypes = {left.dtype, right.dtype}
    floating = name == "div" or DType.FLOAT in dtypes
    dtype = DType.FLOAT if floating else dtypes.pop() if len(dtypes) == 1 else None
    return Value(Kind.ARRAY, dtype, shape, _sign(name, left, right))


def _sequences(state: State, node: ast.AST, name: str, left: Value, right: Value) -> Value:
    if name == "add" and left.items is not None and right.items is not None and len(left.items) < 8:
        return tuple_of(left.items + right.items)
    sequence = left if left.is_sequence else right
    parts = [left, right] if name == "add" else [sequence]
    return state.collection((node, "sum"), join(*map(state.contents, parts)), sequence.kind)


def unary(op: ast.unaryop, operand: Value) -> Value:
    if isinstance(op, ast.Not):
        return constant(not operand.const) if operand.is_number and operand.const is not None else BOOL
    if operand.is_number:
        if isinstance(op, ast.USub) and operand.const is not None:
            return constant(-operand.const)
        return Value(Kind.NUMBER, operand.dtype)
    if operand.kind in (Kind.TENSOR, Kind.ARRAY):
        return elementwise(operand, DType.BYTE if operand.is_mask and isinstance(op, ast.USub) else None)
    return operand if operand.is_unknown else UNKNOWN
