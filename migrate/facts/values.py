"""What is known about an expression, under the semantics of the old release."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

Dim = int | None
Shape = tuple[Dim, ...]

MOST_ALTERNATIVES = 8
DEEPEST_TUPLE = 3


class Kind(StrEnum):
    UNKNOWN = "unknown"
    TENSOR = "tensor"
    ARRAY = "array"  # NumPy
    NUMBER = "number"
    STR = "str"
    NONE = "none"
    TUPLE = "tuple"  # `items` where the length is known, else a Box in `ref`
    LIST = "list"  # also sets and iterators; a Box in `ref`
    DICT = "dict"
    NAME = "name"  # something from a library; `const` is its dotted name
    OBJECT = "object"  # an instance of a library class; `const` is the class's dotted name
    MODULE = "module"
    FUNCTION = "function"
    CLASS = "class"
    INSTANCE = "instance"


class DType(StrEnum):
    FLOAT = "float"  # any precision
    LONG = "long"  # also a Python int
    INT = "int"  # any narrower signed type
    BYTE = "byte"
    MASK = "mask"  # made by a comparison: uint8 then, bool today; also a Python bool


INTEGRAL = (DType.LONG, DType.INT, DType.BYTE, DType.MASK)


class Mark:
    """Bit flags. Plain ints, because `enum.Flag` is too slow for the inner loop."""

    # Values that differ in these stay separate alternatives.
    VARIABLE = 1 << 0  # in 0.3, wrapped
    PLAIN = 1 << 1  # in 0.3, a bare Tensor
    SCALAR = 1 << 2  # a number or of shape [1] in 0.3, and 0-dim today
    VOLATILE = 1 << 3
    VOLATILE_IF = 1 << 4  # volatile or not, as an expression decides
    DISTINCT = (1 << 5) - 1

    # True of every merged value.
    NON_NEGATIVE = 1 << 5
    FRESH = 1 << 6  # made by a factory, so it has no history and no other owner
    COUNTED = 1 << 7  # a `numel()`, or a flat slice of that length
    CERTAIN = NON_NEGATIVE | FRESH | COUNTED

    # True of at least one merged value.
    GRAD = 1 << 8  # requires grad
    SELECTED = 1 << 9  # its length depends on the data, so it can be 0 or 1
    PERMUTED = 1 << 10  # a transposed view
    RELAID = 1 << 11  # computed from a permuted tensor: contiguous then, permuted today
    EXPANDED = 1 << 12
    SPLIT = 1 << 13  # one of several views that one call returned
    GRADIENT = 1 << 14  # read from `.grad`
    STATE = 1 << 15  # an entry of a `state_dict()`
    SATURATING = 1 << 16  # has left the range [0, 1], by the source's own constants


class Value(NamedTuple):
    """One thing that an expression can be. `None` in a field means unknown."""

    kind: Kind
    dtype: DType | None = None
    shape: Shape | None = None
    marks: int = 0
    const: Any = None
    ref: Any = None
    items: tuple[Fact, ...] | None = None
    # Where an object was built, a byte tensor was made or a Variable became volatile.
    origins: frozenset[ast.AST] = frozenset()

    def has(self, marks: int) -> bool:
        return bool(self.marks & marks)

    def marked(self, add: int = 0, drop: int = 0) -> Value:
        kind, dtype, shape, marks, const, ref, items, origins = self  # several times faster than _replace
        new = marks & ~drop | add
        return self if new == marks else Value(kind, dtype, shape, new, const, ref, items, origins)

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def is_tensor(self) -> bool:
        return self.kind is Kind.TENSOR

    @property
    def is_number(self) -> bool:
        return self.kind is Kind.NUMBER

    @property
    def is_unknown(self) -> bool:
        return self.kind is Kind.UNKNOWN

    @property
    def is_sequence(self) -> bool:
        return self.kind is Kind.LIST or self.kind is Kind.TUPLE

    @property
    def is_integer_tensor(self) -> bool:
        return self.kind is Kind.TENSOR and self.dtype in INTEGRAL

    @property
    def is_mask(self) -> bool:
        """A comparison's result, which is bool today."""
        return self.kind is Kind.TENSOR and self.dtype is DType.MASK

    @property
    def is_byte(self) -> bool:
        """A tensor that is still uint8 today."""
        return self.kind is Kind.TENSOR and self.dtype is DType.BYTE

    @property
    def selects(self) -> bool:
        """Whether it acts as a mask when it is an index."""
        return self.is_mask or self.is_byte

    @property
    def is_zero_dim(self) -> bool:
        """A tensor then, and one with no dimension today."""
        return self.kind is Kind.TENSOR and (self.shape == () or bool(self.marks & Mark.SCALAR))

    @property
    def was_number(self) -> bool:
        """A Python number in 0.3, a 0-dim tensor today."""
        return self.kind is Kind.NUMBER and bool(self.marks & Mark.SCALAR)


class Fact(tuple[Value, ...]):
    """Everything that an expression can be. Empty where nothing is known to reach it."""

    __slots__ = ()

    def all(self, test: Callable[[Value], object]) -> bool:
        """Proof. `None` does not count: an operation on it would have failed."""
        values = [value for value in self if value.kind is not Kind.NONE]
        return bool(values) and all(map(test, values))

    def any(self, test: Callable[[Value], object]) -> bool:
        """Evidence."""
        return any(map(test, self))

    def map(self, change: Callable[[Value], Value | Fact]) -> Fact:
        if len(self) == 1:
            changed = change(self[0])
            return changed if isinstance(changed, Fact) else Fact((changed,))
        return join(*[change(value) for value in self])

    def where(self, test: Callable[[Value], object]) -> Fact:
        return Fact(filter(test, self))

    @property
    def one(self) -> Value:
        """What all the alternatives have in common."""
        if len(self) == 1:
            return self[0]
        values = [value for value in self if value.kind is not Kind.NONE]
        if not values:
            return UNKNOWN
        common = values[0]
        for value in values[1:]:
            is_other_thing = value.kind in (Kind.OBJECT, Kind.NAME) and value.const != common.const
            if value.kind is not common.kind or value.ref is not common.ref or is_other_thing:
                return UNKNOWN
            common = _merge(common, value)
        return common

    @property
    def const(self) -> Any:
        """The number, bool or string that it always is, or None."""
        return self[0].const if len(self) == 1 and self[0].kind in (Kind.NUMBER, Kind.STR) else None

    @property
    def name(self) -> str | None:
        """The dotted library name that it always stands for, or None."""
        return self[0].const if len(self) == 1 and self[0].kind is Kind.NAME else None

    @property
    def origins(self) -> frozenset[ast.AST]:
        return frozenset().union(*(value.origins for value in self))


UNKNOWN = Value(Kind.UNKNOWN)
NONE = Value(Kind.NONE)
STR = Value(Kind.STR)
BOOL = Value(Kind.NUMBER, DType.MASK, marks=Mark.NON_NEGATIVE)
INT = Value(Kind.NUMBER, DType.LONG)
COUNT = Value(Kind.NUMBER, DType.LONG, marks=Mark.NON_NEGATIVE)
FLOAT = Value(Kind.NUMBER, DType.FLOAT)
TENSOR = Value(Kind.TENSOR)
VARIABLE = Value(Kind.TENSOR, marks=Mark.VARIABLE)
ARRAY = Value(Kind.ARRAY)

NOTHING = Fact()
ANYTHING = Fact((UNKNOWN,))


def fact(value: Value | Fact) -> Fact:
    return value if isinstance(value, Fact) else Fact((value,))


@lru_cache(maxsize=4096, typed=True)
def constant(literal: object) -> Value:
    if literal is None:
        return NONE
    if isinstance(literal, str):
        return Value(Kind.STR, const=literal)
    if not isinstance(literal, int | float):
        return UNKNOWN
    dtype = DType.MASK if isinstance(literal, bool) else DType.LONG if isinstance(literal, int) else DType.FLOAT
    return Value(Kind.NUMBER, dtype, None, Mark.NON_NEGATIVE if literal >= 0 else 0, literal)


def size(dim: Dim) -> Value:
    return COUNT if dim is None else constant(dim)


def tuple_of(items: Iterable[Value | Fact]) -> Value:
    # Recursive code would otherwise nest tuples without end.
    shallow = (item if _depth(item) < DEEPEST_TUPLE else ANYTHING for item in map(fact, items))
    return Value(Kind.TUPLE, items=tuple(shallow))


def _depth(known: Fact) -> int:
    return max((1 + max(map(_depth, value.items)) for value in known if value.items), default=0)


def join(*parts: Value | Fact) -> Fact:
    """The union. Alternatives that differ only in sizes or constants become one."""
    if len(parts) == 1 and isinstance(only := parts[0], Fact) and len(only) == 1:
        return only
    merged: dict[object, Value] = {}
    for part in parts:
        for value in part if isinstance(part, Fact) else (part,):
            key = _identity(value)
            seen = merged.get(key)
            merged[key] = value if seen is None or seen == value else _merge(seen, value)
    if len(merged) <= MOST_ALTERNATIVES:
        return Fact(merged.values())
    known = [STR if value.kind is Kind.STR else value for value in merged.values() if value is not UNKNOWN]
    known = list(dict.fromkeys(known))
    complete = len(known) < MOST_ALTERNATIVES and UNKNOWN not in merged.values()
    return Fact(known if complete else [*known[: MOST_ALTERNATIVES - 1], UNKNOWN])


def _identity(value: Value) -> object:
    kind, dtype, shape, marks, const, ref, items, _ = value
    if kind is Kind.NUMBER and dtype is not DType.MASK:
        const = None
    rank, length = -1 if shape is None else len(shape), -1 if items is None else len(items)
    return kind, dtype, rank, marks & Mark.DISTINCT, const, ref, length


def _merge(a: Value, b: Value) -> Value:
    shape = items = None
    if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
        shape = tuple(x if x == y else None for x, y in zip(a.shape, b.shape, strict=True))
    if a.items is not None and b.items is not None and len(a.items) == len(b.items):
        items = tuple(x if x == y else join(x, y) for x, y in zip(a.items, b.items, strict=True))
    shared = Mark.DISTINCT | Mark.CERTAIN
    marks = a.marks & b.marks & shared | (a.marks | b.marks) & ~shared
    dtype, const = a.dtype if a.dtype is b.dtype else None, a.const if a.const == b.const else None
    return Value(a.kind, dtype, shape, marks, const, a.ref, items, a.origins | b.origins)
