"""What each expression was under the old release: its kind, rank, shape and dtype."""

from migrate.facts.query import Facts
from migrate.facts.values import DType, Fact, Kind, Mark, Shape, Value

__all__ = ["DType", "Fact", "Facts", "Kind", "Mark", "Shape", "Value"]
