import ast

from migrate.facts import DType, Value
from migrate.rewrite import Answer, Code, Rule, fixed_if
from migrate.rewrite.operation import Operation

rule = Rule(
    "float-shift",
    "Write a shift of a float tensor as a product",
    why="`<<` and `>>` multiplied and divided a float tensor by a power of two. Today they take only integers.",
    before="halves = torch.Tensor([1, 8]) >> 1",
    after="halves = torch.Tensor([1, 8]) / 2 ** 1",
)


def holds_floats(value: Value) -> bool:
    return value.is_tensor and value.dtype is DType.FLOAT


@rule.on_operation()
def shift(code: Code, found: Operation) -> Answer:
    if found.name not in ("lshift", "rshift") or not found.a.any(holds_floats):
        return None
    symbol = ("*" if found.name == "lshift" else "/") + "=" * isinstance(found.node, ast.AugAssign)
    edit = code.edit.replace(found.node, f"{{x}} {symbol} 2 ** {{places}}", x=found.left, places=found.right)
    is_float = found.a.all(holds_floats) and not code.is_only_observed(found.left, holds_floats)
    return fixed_if(is_float, found.node, "a float tensor can no longer be shifted", edit)
