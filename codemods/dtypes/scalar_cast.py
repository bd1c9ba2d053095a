import ast

from migrate.facts import DType, Fact
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed_if, review
from migrate.rewrite.operation import Operation, operation

rule = Rule(
    "scalar-cast",
    "Truncate a float that meets an integer tensor",
    why="""A Python float was first cast to the tensor's type, so `lengths * 2.5` multiplied by 2 and stayed integer.
    Today the tensor is promoted to float. The old result is often a bug; it is kept, and the finding says so.""",
    before="budget = Variable(torch.LongTensor([12, 7])) * 2.5",
    after="budget = Variable(torch.LongTensor([12, 7])) * int(2.5)",
    also_cured_by=("integer-division", "batch-norm-counter"),
)


@rule.on_operation()
def arithmetic(code: Code, found: Operation) -> Answer:
    tensor_first = found.a.any(lambda value: value.is_tensor)
    tensor, scalar = (found.a, found.right) if tensor_first else (found.b, found.left)
    if found.in_place and not tensor_first:
        return None  # `total = 0.0` and then `total += count`: see `float_total`
    return None if compares_alike(code, found.node) else cast(code, tensor, scalar)


@rule.harmless_if
def is_the_same(code: Code, node: ast.AST) -> bool:
    """Or is mended where a total starts."""
    return compares_alike(code, node) or (isinstance(node, ast.AugAssign) and bool(float_total(code, node)))


def compares_alike(code: Code, node: ast.AST) -> bool:
    found = operation(code, node)
    if found is None or not found.compares:
        return False
    bound, unaffected = (found.b.const, ("gt", "le")) if found.a.has_tensor else (found.a.const, ("lt", "ge"))
    return isinstance(bound, float) and (bound.is_integer() or (bound > 0 and found.name in unaffected))


@rule.on(ast.AugAssign)
def float_total(code: Code, node: ast.AugAssign) -> Answer:
    """`0.0 + count` was an integer tensor."""
    before = code.facts.before(node).where(lambda value: value.is_number)
    if not isinstance(node.target, ast.Name) or before.const != 0 or before.one.dtype is not DType.FLOAT:
        return None
    starts = (code.parent(name) for name in code.source.scopes.mentions(node.target))
    zeros = [start.value for start in starts if isinstance(start, ast.Assign) and len(start.targets) == 1]
    return cast(code, code.of(node.value), zeros[0]) if len(zeros) == 1 else None


@rule.on(ast.Compare)
def membership(code: Code, node: ast.Compare) -> Answer:
    """0.3 went through the elements, and 0.4 compared with all at once."""
    if code.is_0_3 or len(node.ops) != 1 or not isinstance(node.ops[0], ast.In | ast.NotIn):
        return None
    return cast(code, code.of(node.comparators[0]), node.left)


@rule.on_call("clamp", "clamp_")
def clamp(code: Code, call: CallSite) -> Answer:
    bounds = filter(None, (call.arg(0, "min"), call.arg(1, "max")))
    return [found for bound in bounds if (found := cast(code, code.of(call.receiver), bound))]  # type: ignore[misc]


def cast(code: Code, tensor: Fact, scalar: ast.expr) -> Answer:
    known = code.of(scalar)
    if not tensor.any(lambda value: value.is_integer_tensor) or (code.is_0_3 and tensor.any(lambda v: v.is_number)):
        return None
    if tensor.any(lambda value: value.dtype is DType.FLOAT):
        return None  # the float was written for these
    is_dimensioned = tensor.all(lambda value: value.is_integer_tensor and bool(value.shape))
    if not code.is_0_3 and is_dimensioned and known.all(lambda v: v.is_zero_dim and v.dtype is DType.FLOAT):
        message = "a 0-dim tensor counted as a number, and was truncated to fit the integer tensor"
        return review(scalar, message, code.edit.append(scalar, ".long()"))
    if not known.all(lambda value: value.is_number) or not known.any(lambda value: value.dtype is DType.FLOAT):
        return None
    message = "this float was truncated to fit the integer tensor"
    if isinstance(scalar, ast.Constant) and isinstance(scalar.value, float) and scalar.value.is_integer():
        edit = code.edit.replace(scalar, str(int(scalar.value)))
        message = "the result stayed an integer tensor in spite of this float"
    elif (conversion := code.call(scalar)) and conversion.library == "builtins.float":
        if not code.of(conversion.arg(0)).all(lambda value: value.kind.value != "str"):
            return None  # float("inf")
        edit = code.edit.rename(conversion.node.func, "int")
    else:
        edit = code.edit.wrap(scalar, "int({it})")
    proven = tensor.all(lambda value: value.is_integer_tensor)
    return fixed_if(proven, scalar, message + ", which looks like a bug; it is kept" * proven, edit)
