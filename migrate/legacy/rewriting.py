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
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..sources import syntax
from . import project

HOOKS = "__torch_migrate__"  # this module, as a builtin
old_builtins: dict[int, Callable[..., Any]] = {}  # by the id of the real one
lost_methods: dict[str, Callable[[Any], Any]] = {}  # by name: gives an object that has the method
_BUILTIN_NAMES = frozenset({"compile", "eval", "exec", "hasattr"})
_BUILTIN_FORMS = frozenset({("type", 1), ("dir", 1), ("getattr", 3), ("open", 2)})  # with this many arguments


class Probes:
    """What a `try` that tests for a feature calls first, and a stopped generator last. Old semantics fill them in."""

    attribute: Callable[[Any, str], Any] = staticmethod(lambda value, name: value)
    module: Callable[[str], None] = staticmethod(lambda dotted: None)
    stopped: Callable[[], None] = staticmethod(lambda: None)


def compile_tree(tree: ast.Module | ast.Expression, filename: str, mode: str) -> Any:
    project.owners[filename] = True
    nodes = list(ast.walk(tree))  # not recursive: old code has very long chains of `+` and `elif`
    has_generators = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
    for node in nodes:
        _restore_async(node)
        if isinstance(node, ast.Call):
            _redirect_call(node)
        elif isinstance(node, ast.Try):
            _probe(node)
        elif has_generators and isinstance(node, ast.FunctionDef):
            _end_quietly(node)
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
    if is_redirected(call):
        call.func = hook_call(HOOKS, "builtin", function, at=function)
    elif isinstance(function, ast.Attribute) and function.attr == "item" and not call.args:
        function.value = hook_call(HOOKS, "with_item", function.value, at=function.value)
    elif isinstance(function, ast.Attribute) and function.attr in lost_methods:
        function.value = hook_call(HOOKS, "with_method", function.value, function.attr, at=function.value)


def is_redirected(call: ast.Call) -> bool:
    name = call.func.id if isinstance(call.func, ast.Name) else ""
    return name in _BUILTIN_NAMES or (name, len(call.args)) in _BUILTIN_FORMS


def _probe(block: ast.Try) -> None:
    """Where the project is ready for a name to be missing, the names that came later are."""
    caught = {getattr(node, "id", "") for each in block.handlers if each.type for node in ast.walk(each.type)}
    catches_all = "Exception" in caught or any(each.type is None for each in block.handlers)
    # A handler for everything is a test only around a line or two.
    is_short = catches_all and (block.body[-1].end_lineno or 0) - block.body[0].lineno < 2
    if is_short or "AttributeError" in caught:
        for node in list(_run_at_once(block.body)):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load) and not node.attr.startswith("_"):
                if not getattr(node.value, "id", "").startswith("__torch_migrate"):
                    node.value = hook_call(HOOKS, "probed", node.value, node.attr, at=node.value)
    if is_short or not caught.isdisjoint({"ImportError", "ModuleNotFoundError"}):
        block.body = [each for statement in block.body for each in (*_import_probes(statement), statement)]


def _end_quietly(function: ast.FunctionDef) -> None:
    """StopIteration ended a generator."""
    if not any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _run_at_once(function.body)):
        return
    last, start = function.body[-1], ast.get_docstring(function) is not None
    caught = ast.copy_location(ast.Name("StopIteration", ast.Load()), last)
    noted = ast.copy_location(ast.Expr(hook_call(HOOKS, "stopped", at=last)), last)
    handler = ast.copy_location(ast.ExceptHandler(caught, None, [noted]), last)
    function.body[start:] = [ast.copy_location(ast.Try(function.body[start:], [handler], [], []), last)]


def _run_at_once(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    waiting = list(nodes)
    while waiting:
        if not isinstance(node := waiting.pop(), ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.pattern):
            yield node
            waiting += ast.iter_child_nodes(node)


def _import_probes(statement: ast.stmt) -> list[ast.stmt]:
    if not isinstance(statement, ast.Import | ast.ImportFrom) or getattr(statement, "level", None):
        return []
    prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    names = (prefix + alias.name for alias in statement.names)
    calls = (hook_call(HOOKS, "probe_import", name, at=statement) for name in names if name.startswith("torch."))
    return [ast.copy_location(ast.Expr(call), statement) for call in calls]


def probed(value: Any, name: str) -> Any:
    return Probes.attribute(value, name)


def stopped() -> None:
    Probes.stopped()


def probe_import(dotted: str) -> None:
    Probes.module(dotted)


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


def with_method(value: object, name: str) -> object:
    return lost_methods[name](value)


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
