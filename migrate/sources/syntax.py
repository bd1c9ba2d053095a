"""Parse old Python source on today's Python without moving any position."""

import ast
import io
import re
import sys
import tokenize
import warnings

# As long as `async`, so that every position in the tree is a position in the original text.
ASYNC_STAND_IN = "a5ync"
_PARSER_BYTES_PER_CHARACTER = 1000  # more than the densest code takes

# Never looked for among a project's own modules.
LIBRARIES = sys.stdlib_module_names | {"torch", "torchvision", "numpy", "scipy", "six", "tqdm"}
NAME_FIELDS: dict[type, str] = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg", ast.keyword: "arg"}
# Contexts and operators are shared between nodes and have no fields. The rest of these hold text.
_LEAVES = {"ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment"}
CHILD_FIELDS = {
    kind: tuple(name for name in kind._fields if name not in _LEAVES and kind is not ast.Constant)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
}


def parse(text: str, filename: str) -> ast.Module:
    """Parse `text`. `async` used as a name, legal before Python 3.7, appears as `ASYNC_STAND_IN`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # old code is full of escapes such as "\d"
        try:
            return _parse(text, filename)
        except SyntaxError:
            if "async" not in text:
                raise
            return _parse(_hide_async(text), filename)


def _parse(text: str, filename: str) -> ast.Module:
    """CPython also raises MemoryError when its parser's stack is full. That becomes a RecursionError."""
    try:
        return ast.parse(text, filename)
    except MemoryError as error:
        if not error.args:  # Python 3.11 names no cause, so see whether there was room. This touches no page.
            bytes(len(text) * _PARSER_BYTES_PER_CHARACTER)
        raise RecursionError("too complex for Python's parser") from None


def _hide_async(text: str) -> str:
    lines = io.StringIO(text, newline="").readlines()
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(text, newline=None).readline))
    except tokenize.TokenError:
        return text  # the parser words this better
    for token in tokens:
        if token.type == tokenize.NAME and token.string == "async":
            row, column = token.start
            before, after = lines[row - 1][:column], lines[row - 1][column + len("async") :]
            if not re.match(r"\s+(def|for|with)\b", after):
                lines[row - 1] = before + ASYNC_STAND_IN + after
    return "".join(lines)
