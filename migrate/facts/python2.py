"""What arithmetic gave in a file that ran on Python 2."""

import ast

from migrate.facts.library.operators import NAMES
from migrate.facts.values import INTEGRAL, Fact, Kind, Value
from migrate.sources.source import Source

GAVE_FLOATS = ("math.floor", "math.ceil", "builtins.round")


def is_integer(value: Value) -> bool:
    return value.kind in (Kind.NUMBER, Kind.ARRAY) and value.dtype in INTEGRAL


def operator_name(source: Source, operator: ast.operator, left: Fact, right: Fact) -> str:
    if isinstance(operator, ast.Div) and source.divides_as_python_2 and left.all(is_integer) and right.all(is_integer):
        return "floor_divide"
    return NAMES[type(operator)]
