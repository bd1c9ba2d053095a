"""Whether a number goes where only an integer will do. A division that does cannot have been a true one."""

import ast

from ..source import Source

TAKE_ONLY_INTEGERS = frozenset({
    "range", "xrange", "view", "reshape", "expand", "narrow", "resize_", "zeros", "ones", "empty", "randn", "rand",
    "randperm", "chunk", "topk", "eye", "Linear", "Embedding", "LSTM", "GRU", "RNN", "LSTMCell", "GRUCell",
    *(f"{layer}{rank}d" for layer in ("Conv", "ConvTranspose", "MaxPool", "AvgPool") for rank in (1, 2, 3)),
})  # fmt: skip
FIRST_IS_INTEGER = frozenset(f"{layer}{rank}d" for layer in ("BatchNorm", "InstanceNorm") for rank in (1, 2, 3))
INTEGER_KEYWORDS = frozenset({
    "kernel_size", "stride", "padding", "dilation", "groups", "in_channels", "out_channels", "in_features",
    "out_features", "hidden_size", "input_size", "num_features", "batch_size", "shape",
})  # fmt: skip
KEEP_FLOATS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)
MOST_VARIABLES = 3


def becomes_size(source: Source, node: ast.AST, variables: int = MOST_VARIABLES) -> bool:
    if isinstance(node, ast.AugAssign):
        return _is_read_as_size(source, node.target, variables)
    parent = source.parents[node]
    match parent:
        case ast.Slice():
            return True
        case ast.Subscript(slice=index):
            return index is node  # floats as the keys of a dict are too rare to allow for
        case ast.BinOp(op=ast.Mult(), left=ast.List()) | ast.BinOp(op=ast.Mult(), right=ast.List()):
            return True
        case ast.BinOp(op=operator) if isinstance(operator, KEEP_FLOATS):
            return becomes_size(source, parent, variables)
        case ast.UnaryOp(op=ast.USub()):
            return becomes_size(source, parent, variables)
        case ast.Tuple() | ast.List():
            return _is_read_as_size(source, _unpacked_into(source, parent, node), variables) or (
                not isinstance(source.parents[parent], ast.Assign | ast.BinOp) and becomes_size(source, parent, 0)
            )
        case ast.keyword(arg=name):
            return name in INTEGER_KEYWORDS and _callee(source.parents[parent]) in TAKE_ONLY_INTEGERS | {"DataLoader"}
        case ast.Call(args=arguments) if node in arguments:
            callee = _callee(parent)
            return callee in TAKE_ONLY_INTEGERS or (callee in FIRST_IS_INTEGER and node is arguments[0])
        case ast.Assign(targets=[target]):
            return _is_read_as_size(source, target, variables)
    return False


def _callee(call: ast.AST) -> str:
    function = getattr(call, "func", None)
    return str(getattr(function, "attr", getattr(function, "id", "")))


def _unpacked_into(source: Source, values: ast.Tuple | ast.List, value: ast.AST) -> ast.expr | None:
    match source.parents[values]:
        case ast.Assign(targets=[ast.Tuple(elts=targets)]) if len(targets) == len(values.elts):
            return next(target for target, element in zip(targets, values.elts, strict=True) if element is value)
    return None


def _is_read_as_size(source: Source, target: ast.expr | None, variables: int) -> bool:
    """Only reads before the next assignment count."""
    same: list[ast.Name] | list[ast.Attribute]
    if isinstance(target, ast.Name):
        same = source.scopes.mentions(target)
    elif isinstance(target, ast.Attribute) and getattr(target.value, "id", "") == "self":
        same = [n for n in source.all(ast.Attribute) if n.attr == target.attr and getattr(n.value, "id", "") == "self"]
    else:
        return False
    stores = sorted(node.lineno for node in same if not isinstance(node.ctx, ast.Load))
    until = next((line for line in stores if line > target.lineno), None)
    reads = [node for node in same if isinstance(node.ctx, ast.Load)]
    if len(stores) > 1 or isinstance(target, ast.Name):
        reads = [node for node in reads if node.lineno > target.lineno and (until is None or node.lineno <= until)]
    return variables > 0 and any(becomes_size(source, read, variables - 1) for read in reads)
