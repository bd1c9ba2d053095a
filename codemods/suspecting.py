"""Guesses about what inference left open. They can make a place undecided or a review, and never justify an edit."""

import ast

from migrate.facts import TORCH_ONLY, DType, Fact, Mark
from migrate.rewrite import Code
from migrate.rewrite.usage import base_of, definition, uses

# The old releases had these only for floats.
FLOAT_ONLY = (
    "softmax", "log_softmax", "sigmoid", "tanh", "exp", "log", "sqrt", "rsqrt", "sin", "cos", "mean", "std", "var",
    "norm", "floor", "ceil", "round", "backward", "multinomial", "bernoulli",
)  # fmt: skip
SAME_DTYPE = ("view", "unsqueeze", "squeeze", "expand", "expand_as", "t", "transpose", "contiguous", "cuda", "cpu")
# Other objects have these too, or they say nothing of what they are called on.
TELLING = TORCH_ONLY - {"size", "view", "new", "expand", "t"}


def looks_like_a_tensor(code: Code, node: ast.expr) -> bool:
    """It can be one, or it is an unknown variable that its function treats as one."""
    known = code.of(node)
    if known.has_tensor or not known.any(lambda value: value.is_unknown):
        return known.has_tensor
    if isinstance(node, ast.Subscript):
        return isinstance(node.slice, ast.Slice | ast.Tuple) and looks_like_a_tensor(code, node.value)
    places = code.source.scopes.mentions(node) if isinstance(node, ast.Name) else [node]
    return any(is_treated_as_tensor(code, place) for place in places)


def is_treated_as_tensor(code: Code, node: ast.AST) -> bool:
    call = code.call_on(node)
    if call is None or call.is_ours:
        return False
    if call.is_method:
        return call.name in TELLING or (call.name in ("size", "view") and bool(call.args))
    return call.name in TORCH_ONLY


def has_open_dtype(known: Fact) -> bool:
    """It can be a tensor that is not known to be float, or of any other dtype."""
    open_ = known.where(lambda value: (value.is_tensor or value.is_unknown) and value.dtype is None)
    return bool(open_) and not known.any(lambda value: value.dtype is DType.FLOAT or value.has(Mark.GRAD))


def looks_like_floats(code: Code, node: ast.AST) -> bool:
    """Something is done with it that the old release refused for integers."""
    for place in uses(code, node) if isinstance(node, ast.expr) else ():
        call = code.call_on(place) or code.call(code.parent(place))
        is_layer = call and (call.layers or call.is_from("torch.nn.functional")) and call.args[:1] == [place]
        if call and (call.name in FLOAT_ONLY or (is_layer and "mbedding" not in call.name)):
            return True
    return False


def may_be_integers(code: Code, operand: ast.expr, known: Fact, result: ast.AST) -> bool:
    """Whether `operand`, which is `known`, seems to be a tensor, and nothing shows its dtype."""
    if not has_open_dtype(known) or looks_like_floats(code, result):
        return False
    return known.has_tensor or looks_like_a_tensor(code, operand) or is_treated_as_tensor(code, result)


def looks_like_a_mask(code: Code, node: ast.expr) -> bool:
    """Its dtype is open, and it is named as a mask, or it compares what seems to be a tensor."""
    known, made = code.of(node), definition(code, node)
    if known.all(lambda value: value.is_unknown and value.dtype is DType.MASK):
        return isinstance(made, ast.Compare) and looks_like_a_tensor(code, made.left)
    while (call := code.call(node, *SAME_DTYPE)) and call.receiver:
        node = call.receiver
    node = base_of(node)
    name = getattr(node, "id", getattr(node, "attr", ""))
    return "mask" in name.lower() and has_open_dtype(known) and code.edit.style.torch is not None
