"""Whether the place where a value is used can tell a Python number from a 0-dim tensor."""

import ast
import re
import struct

from migrate.facts import DType, Fact, Kind, Mark
from migrate.rewrite import Code
from migrate.rewrite.operation import operation
from migrate.rewrite.usage import indexed_by, is_condition, reads, variable_of

CONVERTERS = ("builtins.float", "builtins.int", "builtins.range", "builtins.bool")
LONGEST_CHAIN = 8


def is_formatted(code: Code, node: ast.AST) -> bool:
    """Whether it goes through `format` or `%f`, which show a 0-dim tensor as its number."""
    parent = code.parent(node)
    if isinstance(parent, ast.FormattedValue):
        return parent.conversion == -1
    if isinstance(parent, ast.Tuple | ast.keyword):
        node, parent = parent, code.parent(parent)
    match parent:
        case ast.BinOp(template, ast.Mod(), right) if right is node:
            text = code.of(template).const
            return isinstance(text, str) and not re.search(r"%[-\d.]*[sr]", text)
        case ast.Call(ast.Attribute(template, "format")):
            text = code.of(template).const
            return isinstance(text, str) and "!" not in text
    return False


def is_converted(code: Code, node: ast.AST) -> bool:
    parent = code.parent(node)
    name = code.facts.name(parent.func) if isinstance(parent, ast.Call) else None
    return name is not None and (name in CONVERTERS or name.startswith("math."))


def is_key(code: Code, node: ast.AST) -> bool:
    """Whether it is hashed. Tensors hash by identity."""
    parent = code.parent(node)
    container: ast.AST | None = None
    if subscript := indexed_by(code, node):
        container = subscript.value
    elif isinstance(parent, ast.Compare) and isinstance(parent.ops[0], ast.In | ast.NotIn) and parent.left is node:
        container = parent.comparators[0]
    elif (call := code.call(parent, "get", "setdefault", "pop", "add")) and call.args[:1] == [node]:
        if call.name == "add":  # of the containers, only a set has it
            return code.of(call.receiver).all(lambda value: value.kind is Kind.LIST)
        container = call.receiver
    elif isinstance(parent, ast.Set | ast.SetComp | ast.Dict | ast.DictComp):
        return node not in (*getattr(parent, "values", ()), getattr(parent, "value", None))
    return container is not None and code.of(container).all(lambda value: value.kind is Kind.DICT)


def cannot_tell(code: Code, node: ast.expr, *, through_variables: bool, totals: bool = False, steps: int = 0) -> bool:
    """Whether a number and a 0-dim tensor give the same result at `node`, and in all that follows from it.

    With `totals`, so does a running total, although float32 rounds it differently.
    """
    if steps > LONGEST_CHAIN:
        return False
    parent, known = code.parent(node), code.of(node)

    def then(later: ast.expr) -> bool:
        return cannot_tell(code, later, through_variables=through_variables, totals=totals, steps=steps + 1)

    if isinstance(parent, ast.Expr) or is_condition(code, node) or is_formatted(code, node) or is_converted(code, node):
        return True
    if isinstance(parent, ast.Slice):
        return True
    if subscript := indexed_by(code, node):
        takes_index = code.of(subscript.value).all(lambda base: base.is_tensor or base.is_sequence)
        return takes_index and known.all(lambda value: value.dtype is DType.LONG)
    if variable := variable_of(code, node):
        return through_variables and all(map(then, reads(code, variable)))
    if isinstance(parent, ast.Assign):
        targets = (
            code.of(getattr(target, "value", None)) for target in parent.targets if isinstance(target, ast.Subscript)
        )
        return sum(target.all(lambda value: value.is_tensor) for target in targets) == len(parent.targets)
    if totals and isinstance(parent, ast.AugAssign) and isinstance(total := parent.target, ast.Name):
        mentions = code.source.scopes.mentions(total)
        return node is total or all(then(name) for name in mentions if isinstance(name.ctx, ast.Load))
    if isinstance(parent, ast.AugAssign) and parent.target is node:
        return False
    found = operation(code, parent)
    other = found and (found.b if found.left is node else found.a)
    if found and other and other.all(lambda value: value.is_tensor and not value.is_zero_dim):
        if known.any(lambda value: value.has(Mark.GPU)) and not other.all(lambda value: value.has(Mark.GPU)):
            return False  # a tensor on the CPU takes a number, and no 0-dim tensor from the GPU
        is_method = found.call is not None and found.left is node
        # An in-place operation could change an element of its own tensor halfway through.
        return not is_method and (through_variables or not found.in_place)
    match parent:
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() | ast.Eq() | ast.NotEq()], [right]):
            return is_condition(code, parent) and compares_alike(known, code.of(right if left is node else left))
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div(), right):
            numbers = code.of(right if left is node else left).all(lambda value: value.is_number or value.is_zero_dim)
            return numbers and then(parent)
        case ast.UnaryOp(ast.USub()):
            return then(parent)
    return False


def compares_alike(known: Fact, other: Fact) -> bool:
    """A tensor rounds the other side to float32 first."""
    if known.all(lambda value: value.dtype is DType.LONG) or other.all(lambda value: value.was_number):
        return True
    bound = other.const
    return (
        isinstance(bound, int | float)
        and abs(bound) < 2**24
        and struct.unpack("f", struct.pack("f", bound))[0] == bound
    )


def is_only_shown(code: Code, node: ast.expr) -> bool:
    call = code.call(code.parent(node))
    return is_formatted(code, node) or is_converted(code, node) or bool(call and call.library == "builtins.print")


def sizes_a_tensor(code: Code, size: ast.expr) -> bool:
    """Whether a whole size is only handed to torch, as in `torch.zeros(x.size())`."""
    parent = code.parent(size)
    call = code.call(code.parent(parent) if isinstance(parent, ast.Starred) else parent)
    return call is not None and ((call.library or "").startswith("torch.") or code.tensor(call) is not None)
