"""What a condition such as `isinstance(x, Variable)` tells about a variable in each branch."""

import ast
import operator
from collections.abc import Callable

from migrate.facts.program import Program
from migrate.facts.values import ANYTHING, ARRAY, FLOAT, INT, NONE, NOTHING, STR, Fact, Kind, Mark, Value, join

Variables = dict[str, Fact]

COMPARE: dict[type[ast.cmpop], Callable[[int, int], bool]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge, ast.Is: operator.eq, ast.IsNot: operator.ne,
}  # fmt: skip
BY_NAME = {
    "builtins.int": INT, "builtins.float": FLOAT, "builtins.str": STR, "numpy.ndarray": ARRAY,
    "builtins.list": Value(Kind.LIST), "builtins.tuple": Value(Kind.TUPLE), "builtins.dict": Value(Kind.DICT),
    "torch.autograd.Variable": Value(Kind.TENSOR, marks=Mark.VARIABLE), "torch.Tensor": Value(Kind.TENSOR),
    "torch.is_tensor": Value(Kind.TENSOR),
}  # fmt: skip


def narrow(program: Program, test: ast.expr, holds: bool, variables: Variables) -> bool:
    """Update `variables` for the branch where `test` is `holds`. False if that branch cannot be taken."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return narrow(program, test.operand, not holds, variables)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == holds:
        possible = [narrow(program, part, holds, variables) for part in test.values]
        return all(possible)
    # Most conditions compare plain values, which is quicker to see than that no pattern below matches.
    if type(test) is ast.Compare:
        if type(test.left) is not ast.Call and type(test.ops[0]) not in (ast.Is, ast.IsNot):
            return True
    elif type(test) is not ast.Call:
        return True
    seen = program.stack[-1].seen
    if ranked := _rank_test(test):
        name, fits = ranked
        known = variables.get(name, NOTHING)
        kept = known.where(lambda value: value.rank is None or value.has(Mark.SELECTED) or fits(value.rank) == holds)
        if known:
            variables[name] = kept or known.map(lambda value: value.but(shape=None))
        return bool(kept) or not known
    subject, types, positive = _type_test(test, lambda node: seen.get(node, ANYTHING))
    if not isinstance(subject, ast.Name) or not variables.get(subject.id) or not types:
        return True
    known = variables[subject.id]
    if not program.has_variables:
        types = [wanted.marked(drop=Mark.VARIABLE) for wanted in types]
    if holds == positive:
        narrowed = join(*(_as(value, wanted) for value in known for wanted in types if _may_be(value, wanted)))
    else:
        narrowed = known.where(lambda value: not any(_must_be(value, wanted) for wanted in types))
    # An impossible branch is still read, with the type that it asks for.
    variables[subject.id] = narrowed or (join(*types) if holds == positive else NOTHING)
    return bool(narrowed) or types == [NONE]


def _rank_test(test: ast.expr) -> tuple[str, Callable[[int], bool]] | None:
    """`x.dim() == 4` or `len(x.size()) > 2`."""
    match test:
        case ast.Compare(measure, [op], [ast.Constant(int(bound))]) if type(op) in COMPARE and bound > 1:
            match measure:
                case (
                    ast.Call(ast.Attribute(ast.Name(name), "dim" | "ndimension"))
                    | ast.Call(ast.Name("len"), [ast.Call(ast.Attribute(ast.Name(name), "size"))])
                    | ast.Call(ast.Name("len"), [ast.Attribute(ast.Name(name), "shape")])
                ):
                    return name, lambda rank: COMPARE[type(op)](rank, bound)
    return None


def _type_test(test: ast.expr, of: Callable[[ast.AST], Fact]) -> tuple[ast.expr | None, list[Value], bool]:
    match test:
        case ast.Call(func, [subject, types]) if of(func).name == "builtins.isinstance":
            return subject, _examples(of(types)), True
        case ast.Call(func, [subject]) if of(func).name == "torch.is_tensor":
            return subject, _examples(of(func)), True
        case ast.Compare(subject, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
            return subject, [NONE], isinstance(op, ast.Is)
        case ast.Compare(ast.Call(ast.Name("type"), [subject]), [op], [types]):
            return subject, _examples(of(types)), isinstance(op, ast.Eq | ast.Is | ast.In)
    return None, [], True


def _examples(types: Fact) -> list[Value]:
    """A typical value of each type; none at all if one of the types is not understood."""
    examples = []
    for value in join(*types.one.items) if types.one.kind is Kind.TUPLE and types.one.items else types:
        if value.kind is Kind.CLASS:
            examples.append(Value(Kind.INSTANCE, ref=value.ref))
        elif value.kind is Kind.NAME and value.const in BY_NAME:
            examples.append(BY_NAME[value.const])
        elif value.kind is Kind.NAME and value.const.startswith("torch.nn.") and value.const[-1] in "drg":
            examples.append(Value(Kind.OBJECT, const=value.const))  # Conv2d, Linear, Embedding
        else:
            return []
    return examples


def _may_be(value: Value, wanted: Value) -> bool:
    if wanted.kind is Kind.OBJECT and value.kind is Kind.INSTANCE:
        return bool(value.ref.library_base(wanted.const))
    if wanted.const == "torch.nn.Parameter":
        return value.is_unknown or value.is_tensor
    if value.kind is Kind.INSTANCE and wanted.kind is Kind.INSTANCE:
        return wanted.ref in value.ref.lineage()
    if wanted.has(Mark.VARIABLE) and value.has(Mark.PLAIN):
        return False
    same_kind = value.kind is wanted.kind or (value.is_sequence and wanted.is_sequence)
    return value.is_unknown or (same_kind and (wanted.kind is not Kind.OBJECT or value.const == wanted.const))


def _must_be(value: Value, wanted: Value) -> bool:
    if wanted.has(Mark.VARIABLE):
        return value.is_tensor and value.has(Mark.VARIABLE)
    doubtful = value.is_unknown or value.is_tensor or value.is_number or value.kind is not wanted.kind
    return not doubtful and _may_be(value, wanted)


def _as(value: Value, wanted: Value) -> Value:
    if wanted.const == "torch.nn.Parameter":
        return value
    if value.is_unknown:
        return wanted.marked(value.marks if wanted.is_tensor and not wanted.marks else 0)
    return value.marked(Mark.VARIABLE, Mark.PLAIN) if wanted.has(Mark.VARIABLE) else value
