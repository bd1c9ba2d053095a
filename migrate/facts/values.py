"""What is known about an expression, under the semantics of the old release."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

from migrate.facts.memo import Memo

Dim = int | None
Shape = tuple[Dim, ...]

MOST_ALTERNATIVES = 8  # and as many strings, and as many volatile values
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


OURS = frozenset({Kind.MODULE, Kind.FUNCTION, Kind.CLASS, Kind.INSTANCE})
SUPER = "builtins.super"


class DType(StrEnum):
    FLOAT = "float"  # any precision
    LONG = "long"  # also a Python int
    INT = "int"  # any narrower signed type
    BYTE = "byte"
    MASK = "mask"  # made by a comparison: uint8 then, bool today; also a Python bool


INTEGRAL = (DType.LONG, DType.INT, DType.BYTE, DType.MASK)


class Basis(StrEnum):
    PROVEN = "proven"  # by the source, taken to be the whole program
    OBSERVED = "observed"  # in a run, which shows what can happen and not all that can
    ASSUMED = "assumed"  # it follows from a guess


class Mark:
    """Bit flags. Plain ints, because `enum.Flag` is too slow for the inner loop."""

    # Values that differ in these stay separate alternatives.
    VARIABLE = 1 << 0  # in 0.3, wrapped
    PLAIN = 1 << 1  # in 0.3, a bare Tensor
    SCALAR = 1 << 2  # a number or of shape [1] in 0.3, and 0-dim today
    VOLATILE = 1 << 3
    VOLATILE_IF = 1 << 4  # may be volatile: an expression decides, or the path that it came by
    GRADIENT = 1 << 5  # read from `.grad`
    DISTINCT = (1 << 6) - 1

    # "Must": true of every merged value.
    NON_NEGATIVE = 1 << 6
    FRESH = 1 << 7  # made by a factory, so it has no history and no other owner
    COUNTED = 1 << 8  # a `numel()`, or a flat slice of that length
    CPU = 1 << 28  # brought to the CPU or made there, unless the program's default type is a CUDA one
    CERTAIN = NON_NEGATIVE | FRESH | COUNTED | CPU

    # "May": true of at least one merged value.
    GRAD = 1 << 9  # requires grad
    SELECTED = 1 << 10  # its length depends on the data, so it can be 0 or 1
    PERMUTED = 1 << 11  # a transposed view
    RELAID = 1 << 12  # computed from a permuted tensor: contiguous then, permuted today
    EXPANDED = 1 << 13
    SPLIT = 1 << 14  # one of several views that one call returned
    STATE = 1 << 15  # an entry of a `state_dict()`
    SATURATING = 1 << 16  # has left the range [0, 1], by the source's own constants
    GPU = 1 << 29  # was sent to a GPU, or computed from something there
    ASSUMED = 1 << 30  # it follows from a guess

    DEVICE = CPU | GPU


_KIND_ORDER = {kind: place for place, kind in enumerate(Kind)} | {Kind.UNKNOWN: len(Kind)}
_PLACE = attrgetter("place")
_SAME: Any = object()
_NOWHERE: frozenset[ast.AST] = frozenset()
_values: Memo[object, Value] = Memo()
_facts: Memo[tuple[Value, ...], Fact] = Memo()
_unions: Memo[tuple[Value | Fact, ...], Fact] = Memo()


class Value:
    """One thing that an expression can be. `None` in a field means unknown.

    Equal values are one object, which never changes. So they compare and hash by identity, and what follows from
    their fields is worked out once.
    """

    kind: Kind
    dtype: DType | None
    shape: Shape | None
    marks: int
    const: Any
    ref: Any
    items: tuple[Fact, ...] | None
    origins: frozenset[ast.AST]  # where an object was built, a byte tensor was made or a Variable became volatile

    rank: int | None
    is_tensor: bool
    is_number: bool
    is_unknown: bool
    is_sequence: bool
    is_integer_tensor: bool
    is_mask: bool  # a comparison's result, which is bool today
    is_byte: bool  # a tensor that is still uint8 today
    selects: bool  # acts as a mask when it is an index
    is_zero_dim: bool  # a tensor then, and one with no dimension today
    was_number: bool  # a Python number in 0.3, a 0-dim tensor today
    is_local: bool  # refers to something in the project
    depth: int  # of tuples within tuples
    family: object  # values of one family merge when they are joined
    place: tuple[Any, ...]  # of its family, among the alternatives of a fact
    fact: Fact  # with this as its only alternative

    __slots__ = tuple(__annotations__)

    def __new__(
        cls,
        kind: Kind,
        dtype: DType | None = None,
        shape: Shape | None = None,
        marks: int = 0,
        const: Any = None,
        ref: Any = None,
        items: tuple[Fact, ...] | None = None,
        origins: frozenset[ast.AST] = _NOWHERE,
    ) -> Value:
        key = kind, dtype, shape, marks, const, ref, items, origins, type(const)  # since 1 == 1.0
        value = _values.get(key)
        if value is None:
            value = object.__new__(cls)
            value.kind, value.dtype, value.shape, value.marks = kind, dtype, shape, marks
            value.const, value.ref, value.items, value.origins = const, ref, items, origins
            value._work_out()
            _values.keep(key, value, value.is_local)
        return value

    def _work_out(self) -> None:
        kind, dtype, shape, items = self.kind, self.dtype, self.shape, self.items
        self.rank = None if shape is None else len(shape)
        self.is_tensor = is_tensor = kind is Kind.TENSOR
        self.is_number = kind is Kind.NUMBER
        self.is_unknown = kind is Kind.UNKNOWN
        self.is_sequence = kind is Kind.LIST or kind is Kind.TUPLE
        self.is_integer_tensor = is_tensor and dtype in INTEGRAL
        self.is_mask = is_tensor and dtype is DType.MASK
        self.is_byte = is_tensor and dtype is DType.BYTE
        self.selects = self.is_mask or self.is_byte
        self.is_zero_dim = is_tensor and (shape == () or bool(self.marks & Mark.SCALAR))
        self.was_number = self.is_number and bool(self.marks & Mark.SCALAR)
        self.is_local, self.depth = self.ref is not None or bool(self.origins), 0
        for item in items or ():
            self.is_local |= item.is_local
            self.depth = max(self.depth, 1 + item.depth)
        const = None if self.is_number and dtype is not DType.MASK else self.const
        self.family = kind, dtype, self.rank, self.marks & Mark.DISTINCT, const, self.ref, items and len(items)
        serial = getattr(self.ref, "serial", 0)
        sizes = -1 if shape is None else len(shape), -1 if items is None else len(items)
        self.place = _KIND_ORDER[kind], serial, sizes, dtype or "", self.marks & Mark.DISTINCT, str(const)
        self.fact = tuple.__new__(Fact, (self,))
        self.fact.work_out()

    def __repr__(self) -> str:
        fields = {name: getattr(self, name) for name in ("dtype", "shape", "marks", "const", "items")}
        return f"Value({self.kind}{''.join(f', {name}={field}' for name, field in fields.items() if field)})"

    def has(self, marks: int) -> bool:
        return self.marks & marks != 0

    def marked(self, add: int = 0, drop: int = 0) -> Value:
        marks = self.marks & ~drop | add
        if marks == self.marks:
            return self
        return Value(self.kind, self.dtype, self.shape, marks, self.const, self.ref, self.items, self.origins)

    def but(
        self,
        *,
        kind: Kind = _SAME,
        dtype: DType | None = _SAME,
        shape: Shape | None = _SAME,
        marks: int = _SAME,
        const: Any = _SAME,
        ref: Any = _SAME,
        items: tuple[Fact, ...] | None = _SAME,
        origins: frozenset[ast.AST] = _SAME,
    ) -> Value:
        """The same, but for these fields."""
        return Value(
            self.kind if kind is _SAME else kind,
            self.dtype if dtype is _SAME else dtype,
            self.shape if shape is _SAME else shape,
            self.marks if marks is _SAME else marks,
            self.const if const is _SAME else const,
            self.ref if ref is _SAME else ref,
            self.items if items is _SAME else items,
            self.origins if origins is _SAME else origins,
        )


class Fact(tuple[Value, ...]):
    """Everything that an expression can be. Empty where nothing is known to reach it. Equal facts are one object."""

    const: Any  # the number, bool or string that it always is, or None
    name: str | None  # the dotted library name that it always stands for, or None
    origins: frozenset[ast.AST]
    has_tensor: bool
    is_assumed: bool
    is_ours: bool  # it can be a module, function, class or instance of the project
    is_local: bool
    depth: int
    fact: Fact  # itself, so that a value and a fact can be taken alike

    def __new__(cls, alternatives: Iterable[Value] = ()) -> Fact:
        values = tuple(alternatives)
        if len(values) == 1:
            return values[0].fact
        known = _facts.get(values)
        if known is None:
            known = tuple.__new__(cls, values)
            known.work_out()
            _facts.keep(values, known, known.is_local)
        return known

    def work_out(self) -> None:
        self.fact, self.const, self.name, self.origins, self.depth = self, None, None, _NOWHERE, 0
        self.has_tensor = self.is_assumed = self.is_ours = self.is_local = False
        for value in self:
            self.has_tensor |= value.is_tensor
            self.is_assumed |= value.marks & Mark.ASSUMED != 0
            if value.is_local:
                self.is_local = True
                self.is_ours |= value.kind in OURS or value.const == SUPER
                self.origins |= value.origins
            if value.depth > self.depth:
                self.depth = value.depth
        if len(self) == 1:
            self.one = only = self[0]
            if only.kind is Kind.NAME:
                self.name = only.const
            elif only.is_number or only.kind is Kind.STR:
                self.const = only.const

    def all(self, test: Callable[[Value], object]) -> bool:
        """Must. `None` does not count: an operation on it would have failed."""
        proven = False
        for value in self:
            if value.kind is not Kind.NONE:
                if not test(value):
                    return False
                proven = True
        return proven

    def any(self, test: Callable[[Value], object]) -> bool:
        """May."""
        return any(map(test, self))

    def map(self, change: Callable[[Value], Value | Fact]) -> Fact:
        return change(self[0]).fact if len(self) == 1 else join(*map(change, self))

    def where(self, test: Callable[[Value], object]) -> Fact:
        return Fact(filter(test, self))

    @cached_property
    def one(self) -> Value:
        """What all the alternatives have in common."""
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


UNKNOWN = Value(Kind.UNKNOWN)
UNKNOWN_ON_GPU = Value(Kind.UNKNOWN, marks=Mark.GPU)
NONE = Value(Kind.NONE)
STR = Value(Kind.STR)
BOOL = Value(Kind.NUMBER, DType.MASK, marks=Mark.NON_NEGATIVE)
INT = Value(Kind.NUMBER, DType.LONG)
COUNT = Value(Kind.NUMBER, DType.LONG, marks=Mark.NON_NEGATIVE)
FLOAT = Value(Kind.NUMBER, DType.FLOAT)
TENSOR = Value(Kind.TENSOR)
VARIABLE = Value(Kind.TENSOR, marks=Mark.VARIABLE)
ARRAY = Value(Kind.ARRAY)
_MAY_BE_VOLATILE = Value(Kind.UNKNOWN, marks=Mark.VOLATILE_IF)

NOTHING = Fact()
ANYTHING = Fact((UNKNOWN,))


def fact(value: Value | Fact) -> Fact:
    return value.fact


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
    shallow = [item.fact if item.depth < DEEPEST_TUPLE else ANYTHING for item in items]
    return Value(Kind.TUPLE, items=tuple(shallow))


def assumed(known: Fact) -> Fact:
    """The same, as what follows from a guess. Knowing nothing takes no guess."""
    return known.map(lambda value: value if value in (UNKNOWN, UNKNOWN_ON_GPU, NONE) else value.marked(Mark.ASSUMED))


def join(*parts: Value | Fact) -> Fact:
    """The union, the same in any order. Alternatives that differ only in sizes or constants become one."""
    known = _unions.get(parts)
    if known is None:
        known = _unions.keep(parts, _union(parts), any([part.is_local for part in parts]))  # noqa: C419
    return known


def _union(parts: Iterable[Value | Fact]) -> Fact:
    merged: dict[object, Value] = {}
    for part in parts:
        for value in part.fact:
            seen = merged.setdefault(value.family, value)
            if seen is not value:
                merged[value.family] = _merge(seen, value)
    ordered = sorted(merged.values(), key=_PLACE)
    if len(ordered) <= MOST_ALTERNATIVES:
        return Fact(ordered)
    groups: dict[Value, list[Value]] = defaultdict(list)
    for value in ordered:
        is_volatile = value.has(Mark.VOLATILE | Mark.VOLATILE_IF)
        groups[STR if value.kind is Kind.STR else _MAY_BE_VOLATILE if is_volatile else UNKNOWN].append(value)
    return Fact(sorted((value for top, group in groups.items() for value in _widened(group, top)), key=_PLACE))


def _widened(ordered: list[Value], top: Value) -> list[Value]:
    """The first few stay. `top` stands for the rest, with whatever may be true of them."""
    kept = [value for value in ordered if value.family != top.family][:MOST_ALTERNATIVES]
    rest = [value for value in ordered if value not in kept]
    for value in rest:
        top = top.marked(value.marks & ~(Mark.DISTINCT | Mark.CERTAIN))
        top = top.but(origins=top.origins | value.origins) if top.has(Mark.VOLATILE_IF) else top
    return [*kept, top] if rest else kept


def _merge(a: Value, b: Value) -> Value:
    shape = items = None
    if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
        shape = tuple(x if x == y else None for x, y in zip(a.shape, b.shape, strict=True))
    if a.items is not None and b.items is not None and len(a.items) == len(b.items):
        items = tuple(x if x is y else join(x, y) for x, y in zip(a.items, b.items, strict=True))
    shared = Mark.DISTINCT | Mark.CERTAIN
    marks = a.marks & b.marks & shared | (a.marks | b.marks) & ~shared
    dtype, const = a.dtype if a.dtype is b.dtype else None, a.const if a.const == b.const else None
    return Value(a.kind, dtype, shape, marks, const, a.ref, items, a.origins | b.origins)
