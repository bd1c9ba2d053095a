"""Ways to spoil a right port, and ways to tidy one. Each gives every variant that it can make of a program."""

import ast
import copy
import difflib
import re
from collections.abc import Callable, Iterator

SWAPPED = {
    "mean": "sum",
    "sum": "mean",
    "max": "min",
    "tanh": "sigmoid",
    "eval": "train",
    "randn": "rand",
    "exp": "abs",
}
DROPPED = ("zero_grad", "eval", "step", "train", "clip_grad_norm_", "zero_", "uniform_")
OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.FloorDiv: ast.Div, ast.Div: ast.FloorDiv}


def undone_edits(old: str, port: str) -> Iterator[str]:
    before, after = old.splitlines(keepends=True), port.splitlines(keepends=True)
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            yield "".join(after[:new_start] + before[start:end] + after[new_end:])


def _each(port: str, change: Callable[[ast.AST], bool]) -> Iterator[str]:
    """`change` alters a node in place, and says whether it did."""
    tree = ast.parse(port)
    for position, node in enumerate(ast.walk(tree)):
        if isinstance(node, ast.expr | ast.stmt) and change(copy.deepcopy(node)):
            changed = ast.parse(port)
            change(list(ast.walk(changed))[position])
            yield ast.unparse(ast.fix_missing_locations(changed)) + "\n"


def _slip(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=bool()):
            node.value = not node.value
        case ast.Constant(value=float(value)) if value:
            node.value = value * 0.9
        case ast.Attribute(attr=name) if name in SWAPPED:
            node.attr = SWAPPED[name]
        case ast.Expr(ast.Call(ast.Attribute(attr=name))) if name in DROPPED:
            node.value = ast.Constant(None)
        case ast.Call(ast.Attribute(attr="detach") as method):
            method.attr = "clone"
        case ast.Call(keywords=[*_, _]):
            node.keywords.pop()
        case ast.BinOp(op=operator) if type(operator) in OPERATORS:
            node.op = OPERATORS[type(operator)]()
        case _:
            return False
    return True


def slips(port: str) -> Iterator[str]:
    return _each(port, _slip)


def _tidy(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("Variable"), [tensor], []):
            node.func, node.args = ast.Attribute(tensor, "detach", ast.Load()), []
        case ast.Call(ast.Name("super"), [_, _]):
            node.args = []
        case ast.Call(ast.Attribute(attr="view") as method):
            method.attr = "reshape"
        case ast.Call(ast.Attribute(base, "pow"), [ast.Constant(2)]):
            node.func, node.args = ast.Attribute(base, "square", ast.Load()), []
        case ast.BinOp(ast.Constant(int() | float()), ast.Mult()):
            node.left, node.right = node.right, node.left
        case ast.Call(ast.Name("print"), [ast.BinOp(ast.Constant(str(text)) as template, ast.Mod())]) if (
            "@@" not in text
        ):
            template.value = "progress | " + text.replace(": ", " = ")
        case ast.For(body=body):
            body.insert(0, ast.parse("print('next round')").body[0])
        case ast.FunctionDef(name="__init__", body=[_, ast.Assign(value=ast.Call()), ast.Assign(value=ast.Call()), *_]):
            node.body[1:3] = reversed(node.body[1:3])
        case _:
            return False
    return True


def tidyings(port: str) -> Iterator[str]:
    yield from _each(port, _tidy)
    for name in dict.fromkeys(re.findall(r"^\s*(?:self\.)?(\w{3,}) = (?:nn|optim|torch)\.", port, re.MULTILINE)):
        yield re.sub(rf"(?<![\w'\"]){name}\b(?!['\"])", f"the_{name}", port)
