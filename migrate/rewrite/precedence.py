"""How tightly an expression binds, and how tightly its place needs it to."""

import ast
from enum import IntEnum, auto


class Binding(IntEnum):
    NAMED = auto()  # also `yield`, and a tuple without parentheses
    CONDITIONAL = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    AWAIT = auto()
    ATOM = auto()


_BY_TYPE: dict[type, Binding] = {
    **dict.fromkeys((ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Tuple, ast.Starred), Binding.NAMED),
    **dict.fromkeys((ast.IfExp, ast.Lambda), Binding.CONDITIONAL),
    ast.Or: Binding.OR,
    ast.And: Binding.AND,
    ast.Not: Binding.NOT,
    ast.Compare: Binding.COMPARISON,
    ast.BitOr: Binding.BIT_OR,
    ast.BitXor: Binding.BIT_XOR,
    ast.BitAnd: Binding.BIT_AND,
    **dict.fromkeys((ast.LShift, ast.RShift), Binding.SHIFT),
    **dict.fromkeys((ast.Add, ast.Sub), Binding.SUM),
    **dict.fromkeys((ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod), Binding.PRODUCT),
    **dict.fromkeys((ast.UAdd, ast.USub, ast.Invert), Binding.SIGN),
    ast.Pow: Binding.POWER,
    ast.Await: Binding.AWAIT,
}


def binding_of(node: ast.AST) -> Binding:
    return _BY_TYPE.get(type(getattr(node, "op", node)), Binding.ATOM)


def binding_needed(parent: ast.AST, node: ast.AST) -> Binding:
    """The loosest expression that can stand for `node` without parentheses."""
    match parent:
        case ast.Attribute() | ast.Await():
            return Binding.ATOM
        case ast.Call(func=first) | ast.Subscript(value=first) if first is node:
            return Binding.ATOM
        case ast.UnaryOp():
            return binding_of(parent)
        case ast.BinOp(left, op) if left is node and not isinstance(op, ast.Pow):
            return binding_of(parent)
        case ast.BinOp() | ast.BoolOp() | ast.Compare():
            return Binding(binding_of(parent) + 1)
        case ast.Starred():
            return Binding.BIT_OR
        case ast.Dict(keys, values) if isinstance(node, ast.expr) and node in values and not keys[values.index(node)]:
            return Binding.BIT_OR
        case ast.IfExp() | ast.comprehension():
            return Binding.OR
    return Binding.CONDITIONAL
