"""Turn `x += y` into `x = x + y`. Shared by several codemods."""

import ast

from migrate.rewrite import Code, Edit

SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"}


def rebind(code: Code, node: ast.AugAssign, cast: str = "") -> Edit | None:
    symbol = SYMBOLS.get(type(node.op))
    if symbol is None:
        return None
    value = node.value
    binds_tighter = (
        symbol in "+-" and isinstance(value, ast.BinOp) and isinstance(value.op, ast.Mult | ast.Div | ast.Pow)
    )
    right = code.source.span(value) if binds_tighter and value.lineno == value.end_lineno else value
    return code.edit.replace(node, f"{{x}} = {{x}}{cast} {symbol} {{y}}", x=node.target, y=right)
