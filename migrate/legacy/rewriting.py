"""The few changes to the project's syntax tree that every run needs, and the hooks they call.

Tensors and modules tell for themselves who is calling. Builtins and Python numbers cannot.
"""

import ast
import builtins
import importlib.util
import numbers
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

from ..sources import syntax
from . import project

HOOKS = "__torch_migrate__"  # this module, as a builtin
old_builtins: dict[int, Callable[..., Any]] = {}  # by the id of the real one
_BUILTIN_NAMES = frozenset({"compile", "eval", "exec", "hasattr", "type"})


def compile_tree(tree: ast.Module | ast.Expression, filename: str, mode: str) -> Any:
    project.owners[filename] = True
    for node in list(ast.walk(tree)):  # not recursive: old code has very long chains of `+` and `elif`
        _restore_async(node)
        if isinstance(node, ast.Call):
            _redirect_call(node)
        elif isinstance(node, ast.Attribute) and node.attr == "__class__" and isinstance(node.ctx, ast.Load):
            node.value, node.attr = hook_call(HOOKS, "ClassOf", node.value, at=node), "type"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)  # `x is 0` drew no warning at the time
        return compile(tree, filename, mode, dont_inherit=True)


def hook_call(hooks: str, name: str, *arguments: ast.expr | str | int, at: ast.AST) -> ast.Call:
    """`hooks.name(*arguments)`, placed where `at` is so that tracebacks point at the original text."""
    owner = ast.copy_location(ast.Name(hooks, ast.Load()), at)
    function = ast.copy_location(ast.Attribute(owner, name, ast.Load()), at)
    function.end_lineno, function.end_col_offset = function.lineno, function.col_offset  # or a call starts at its end
    nodes = [a if isinstance(a, ast.expr) else ast.copy_location(ast.Constant(a), at) for a in arguments]
    return ast.copy_location(ast.Call(function, nodes, []), at)


def _restore_async(node: ast.AST) -> None:
    """Only the parser objects to `async` as a name; the compiler takes any string."""
    for field in ("arg", "attr", "id", "name"):
        if getattr(node, field, None) == syntax.ASYNC_STAND_IN:
            setattr(node, field, "async")


def _redirect_call(call: ast.Call) -> None:
    function = call.func
    if isinstance(function, ast.Name) and function.id in _BUILTIN_NAMES:
        if function.id != "type" or len(call.args) == 1:
            call.func = hook_call(HOOKS, "builtin", function, at=function)
    elif isinstance(function, ast.Attribute) and function.attr == "item" and not call.args:
        function.value = hook_call(HOOKS, "with_item", function.value, at=function.value)


def is_redirected(function: ast.expr) -> bool:
    return isinstance(function, ast.Name) and function.id in _BUILTIN_NAMES


def builtin(function: Any) -> Any:
    """The old version of a builtin, unless the project has given that name to something of its own."""
    return old_builtins.get(id(function), function)


class ClassOf:
    def __init__(self, value: object) -> None:
        old = builtin(type)(value)
        self.type = value.__class__ if old is type(value) else old


class _Number:
    def __init__(self, value: object) -> None:
        self.item = lambda: value


def with_item(value: object) -> object:
    """Partly migrated code calls `.item()` on what 0.3 already gave as a number."""
    return _Number(value) if isinstance(value, numbers.Real) and not hasattr(value, "item") else value


def _compile(source: Any, filename: Any, mode: str, *arguments: Any, **options: Any) -> Any:
    if not isinstance(source, str | bytes) or mode not in ("exec", "eval") or any(arguments) or any(options.values()):
        return compile(source, filename, mode, *arguments, **options)
    text = source if isinstance(source, str) else importlib.util.decode_source(source)
    filename = project.STRING_FILENAME if filename == "<string>" else os.fsdecode(filename)
    if mode == "exec":
        return compile_tree(syntax.parse(text, filename), filename, mode)
    body = syntax.parse(text.strip(), filename).body
    if len(body) != 1 or not isinstance(body[0], ast.Expr):
        return compile(source, filename, mode)  # raises the usual SyntaxError
    return compile_tree(ast.Expression(body[0].value), filename, mode)


def _evaluator(mode: str) -> Callable[..., Any]:
    def evaluate(source: Any, /, globals: Any = None, locals: Any = None, **options: Any) -> Any:
        if globals is None:
            caller = sys._getframe(1)
            globals, locals = caller.f_globals, caller.f_locals if locals is None else locals
        code = _compile(source, "<string>", mode) if isinstance(source, str | bytes) else source
        return getattr(builtins, mode)(code, globals, locals, **options)

    return evaluate


old_builtins.update({id(compile): _compile, id(exec): _evaluator("exec"), id(eval): _evaluator("eval")})
