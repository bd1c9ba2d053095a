import ast

from codemods.suspecting import may_be_integers
from migrate.facts import DType, Fact, Mark
from migrate.rewrite import ONLY_0_4, Answer, Code, Edit, Rule, fixed, fixed_if, review, undecided
from migrate.rewrite.operation import Operation
from migrate.rewrite.usage import is_pure

integer_division = Rule(
    "integer-division",
    "Keep the division of integer tensors truncating",
    why="""`/` on an integer tensor gave integers, rounded towards zero. Today it gives floats. Where this truncated
    an accuracy or a mean, the old result was a bug; it is kept, and the finding says so.""",
    before="""
        best, offsets = torch.rand(12).topk(3)[1], torch.LongTensor([7, -7])
        beams, halves = best / 4, offsets / 2
    """,
    after="""
        best, offsets = torch.rand(12).topk(3)[1], torch.LongTensor([7, -7])
        beams, halves = best // 4, offsets.div(2, rounding_mode='trunc')
    """,
)

floor_division = Rule(
    "floor-division",
    "Keep // on tensors rounding towards zero",
    why="`//` on a tensor truncated in 0.4. Today it rounds down, which differs for negative results.",
    before="halves = torch.LongTensor([7, -7]) // 2",
    after="halves = torch.LongTensor([7, -7]).div(2, rounding_mode='trunc')",
    releases=ONLY_0_4,
)

HELPER = '''
def divide_by_dtype(a, b):
    """a / b as in PyTorch 0.4, which truncated if a was an integer tensor."""
    if {torch}.is_tensor(a) and not a.is_floating_point():
        return a.div(int(b) if isinstance(b, float) else b, rounding_mode="trunc")
    return a / b
'''
TRUNC = "rounding_mode='trunc'"


def never_negative(found: Operation) -> bool:
    return all(known.all(lambda value: value.has(Mark.NON_NEGATIVE)) for known in (found.a, found.b))


def truncating(code: Code, found: Operation, mode: str = TRUNC) -> Edit:
    if found.call:
        return code.edit.add_argument(found.call.node, mode, a=found.left)
    operands = {"a": found.left, "b": found.right}
    if found.in_place:
        # `x[index] /= n` writes back, which `x[index].div_(n)` does not if the index makes a copy.
        is_copy = isinstance(found.left, ast.Subscript) or found.a.any(lambda value: not value.is_tensor)
        template = f"{{a}} = {{torch}}.div({{a}}, {{b}}, {mode})" if is_copy else f"{{a}}.div_({{b}}, {mode})"
    elif found.a.all(lambda value: value.is_tensor) and not isinstance(found.left, ast.BinOp):
        template = f"{{a}}.div({{b}}, {mode})"
    else:
        template = f"{{torch}}.div({{a}}, {{b}}, {mode})"
    return code.edit.replace(found.node, template, **operands)  # type: ignore[arg-type]


def proposal(code: Code, found: Operation, proven: bool, message: str) -> Answer:
    edit = truncating(code, found)
    if isinstance(found.node, ast.AugAssign) and not is_pure(found.left):
        return review(found.node, f"{message}; check that the place can be worked out twice", edit)
    return fixed_if(proven, found.node, message, edit)


def by_dtype(code: Code, found: Operation) -> Edit | None:
    """A form that truncates integers and leaves floats alone."""
    if isinstance(found.node, ast.BinOp) or (found.call and not found.in_place and not found.call.node.keywords):
        return code.edit.replace(found.node, "divide_by_dtype({a}, {b})", helper=HELPER, a=found.left, b=found.right)
    if not is_pure(found.left):
        return None
    if found.a.all(lambda value: value.is_tensor):
        return truncating(code, found, "rounding_mode=None if {a}.is_floating_point() else 'trunc'")
    return None


def is_whole(known: Fact) -> bool:
    return known.all(lambda value: value.is_integer_tensor)


@integer_division.on_operation()
def divide(code: Code, found: Operation) -> Answer:
    node = found.node
    if found.name != "div" or (found.call and found.call.keyword("rounding_mode")):
        return None
    if getattr(code.scope(node), "name", "") == "divide_by_dtype":
        return None
    tensor, other = (found.a, found.b) if found.a.any(lambda value: value.is_tensor) else (found.b, found.a)
    # A number that is a tensor today would pass the helper's test.
    is_told_apart = code.relied(node, integer_division.name) and not tensor.any(lambda value: value.was_number)
    may_be_number = code.is_0_3 and tensor.any(lambda value: value.is_number) and not is_told_apart
    if not tensor.any(lambda value: value.is_integer_tensor):
        return None
    if may_be_number:
        return undecided(node, "this truncated where it divided an integer tensor, and not where it divided a number")
    if other.all(lambda value: value.is_tensor and value.dtype is DType.FLOAT):
        return None
    proven = is_whole(tensor) and (tensor is found.a or not other.any(lambda value: value.is_unknown))
    message = "dividing an integer tensor truncated, and gives floats today"
    if tensor.all(lambda value: value.is_zero_dim):
        message += "; if this is an accuracy or a mean, the old result was a bug, which is kept"
    if tensor is found.a and (not proven or code.is_only_observed(found.left, lambda v: v.is_integer_tensor)):
        # In 0.3 an unknown can have been a number, and be a tensor today.
        is_told_apart |= not code.is_0_3 or tensor.all(lambda value: value.is_tensor)
        if edit := is_told_apart and by_dtype(code, found):
            return fixed(node, message, edit)
        proven = False
    if found.call is None and never_negative(found):
        return fixed_if(
            proven, node, message, code.edit.operator(found.left, found.right, "//=" if found.in_place else "//")
        )
    return proposal(code, found, proven, message)


@floor_division.on_operation()
def floor_divide(code: Code, found: Operation) -> Answer:
    if found.name != "floor_divide" or never_negative(found):
        return None
    if not any(known.all(lambda value: value.is_tensor) for known in (found.a, found.b)):
        return undecided(found.node, "where this is a tensor, // truncated, and rounds down today")
    return proposal(code, found, True, "// on a tensor truncated, and rounds down today")


@integer_division.on(ast.BinOp, ast.AugAssign)
@integer_division.on(ast.Call, named=["div", "div_"])
def open_dtype(code: Code, node: ast.BinOp | ast.AugAssign | ast.Call) -> Answer:
    match node:
        case ast.BinOp(left, ast.Div(), right):
            known = code.of(left)
        case ast.AugAssign(left, ast.Div(), right):
            known = code.facts.before(node)
        case ast.Call() if (call := code.calls[node]).receiver and call.args and code.tensor(call):
            left, right, known = call.receiver, call.args[0], code.of(call.receiver)
        case _:
            return None
    # Two tensors had to be of one dtype.
    is_float = code.of(right).any(
        lambda value: value.is_tensor and (value.dtype is DType.FLOAT or value.has(Mark.GRAD))
    )
    if is_float or known.any(lambda value: value.is_integer_tensor) or not may_be_integers(code, left, known, node):
        return None
    return undecided(node, "if this divides an integer tensor, it truncated, and gives floats today")
