import ast

from codemods.suspecting import may_be_integers
from migrate.facts import DType, Fact
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, fixed_if, review, undecided
from migrate.rewrite.operation import Operation, operation
from migrate.rewrite.usage import is_pure

rule = Rule(
    "scalar-cast",
    "Truncate a float that meets an integer tensor",
    why="""A Python float was first cast to the tensor's type, so `lengths * 2.5` multiplied by 2 and stayed integer.
    Today the tensor is promoted to float. The old result is often a bug; it is kept, and the finding says so.""",
    before="budget = Variable(torch.LongTensor([12, 7])) * 2.5",
    after="budget = Variable(torch.LongTensor([12, 7])) * int(2.5)",
    also_cured_by=("integer-division", "batch-norm-counter"),
)

HELPER = '''
def cast_for(tensor, number):
    """The number as PyTorch 0.4 took it beside this tensor: truncated, if that holds integers."""
    return int(number) if {torch}.is_tensor(tensor) and not tensor.is_floating_point() else number
'''


@rule.on_operation()
def arithmetic(code: Code, found: Operation) -> Answer:
    tensor_first = found.a.any(lambda value: value.is_tensor)
    tensor, scalar = (found.a, found.right) if tensor_first else (found.b, found.left)
    holder = found.left if tensor_first else found.right
    if found.in_place and not tensor_first:
        return None  # `total = 0.0` and then `total += count`: see `float_total`
    return None if compares_alike(code, found.node) else cast(code, tensor, scalar, holder)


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
    return cast(code, code.of(node.value), zeros[0], node.value) if len(zeros) == 1 else None


@rule.on(ast.Compare)
def membership(code: Code, node: ast.Compare) -> Answer:
    """0.3 went through the elements, and 0.4 compared with all at once."""
    if code.is_0_3 or len(node.ops) != 1 or not isinstance(node.ops[0], ast.In | ast.NotIn):
        return None
    return cast(code, code.of(node.comparators[0]), node.left, node.comparators[0])


@rule.on_call("clamp", "clamp_")
def clamp(code: Code, call: CallSite) -> Answer:
    bounds = filter(None, (call.arg(0, "min"), call.arg(1, "max")))
    if (holder := call.receiver) is None:
        return None
    return [found for bound in bounds if (found := cast(code, code.of(holder), bound, holder))]  # type: ignore[misc]


def cast(code: Code, tensor: Fact, scalar: ast.expr, holder: ast.expr) -> Answer:
    """`holder` is the expression that is `tensor`."""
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
    elif code.is_only_observed(holder, lambda value: value.is_integer_tensor):
        return by_dtype(code, scalar, holder, message)
    elif (conversion := code.call(scalar)) and conversion.library == "builtins.float":
        if not code.of(conversion.arg(0)).all(lambda value: value.kind.value != "str"):
            return None  # float("inf")
        edit = code.edit.rename(conversion.node.func, "int")
    else:
        edit = code.edit.wrap(scalar, "int({it})")
    proven = tensor.all(lambda value: value.is_integer_tensor)
    return fixed_if(proven, scalar, message + ", which looks like a bug; it is kept" * proven, edit)


def by_dtype(code: Code, scalar: ast.expr, holder: ast.expr, message: str) -> Answer:
    """Only a run shows integers here, and a float tensor must keep the fraction."""
    use = operation(code, code.parent(scalar))
    if use and use.name == "div" and use.right is scalar and not use.in_place:
        return None  # the helper of `integer-division` does it
    if not is_pure(holder):
        return review(
            scalar, f"{message} that the run saw; check that no float can come", code.edit.wrap(scalar, "int({it})")
        )
    edit = code.edit.wrap(scalar, "cast_for({tensor}, {it})", HELPER, tensor=holder)
    return fixed(scalar, f"{message}, which looks like a bug; it is kept", edit)


@rule.on_operation()
def open_dtype(code: Code, found: Operation) -> Answer:
    holder, tensor, fraction = (found.left, found.a, found.b) if found.a.has_tensor else (found.right, found.b, found.a)
    if found.name == "div" or not isinstance(fraction.const, float) or fraction.const.is_integer():
        return None
    if compares_alike(code, found.node) or not may_be_integers(code, holder, tensor, found.node):
        return None
    return undecided(found.node, "if this is an integer tensor, the float was truncated first, and is not today")
