"""What each expression was under the old release: its kind, rank, shape and dtype."""

from migrate.facts import shapes
from migrate.facts.library.tensors import TORCH_ONLY
from migrate.facts.narrowing import COMPARE
from migrate.facts.query import Facts
from migrate.facts.values import OURS, Basis, DType, Fact, Kind, Mark, Shape, Value

__all__ = [
    "COMPARE",
    "OURS",
    "TORCH_ONLY",
    "Basis",
    "DType",
    "Fact",
    "Facts",
    "Kind",
    "Mark",
    "Shape",
    "Value",
    "shapes",
]
