"""Find the nodes that meant something else in Python 2, and route them through the hooks."""

import ast
import builtins
from collections.abc import Callable
from typing import Any

from ...sources.origin import Dialect
from ...sources.python2 import signs, sizes, vocabulary
from ...sources.source import Source
from ..rewriting import hook_call
from . import hooks

HOOKS = "__torch_migrate_python2__"  # `hooks`, as a builtin
_CHANGED_BUILTINS = ("range", "map", "filter", "zip")
_MOVED_MEMBERS = frozenset(name.partition(".")[2] for name in vocabulary.MEMBERS)


def plan(source: Source) -> Callable[[], None]:
    """Decide on the tree as it was written. The function returned changes it, after tracing has wrapped its nodes."""
    is_certain = source.dialect is Dialect.PYTHON_2
    arithmetic: list[ast.BinOp | ast.AugAssign] = [*source.all(ast.BinOp), *source.all(ast.AugAssign)]
    divisions = [
        node
        for node in arithmetic
        if isinstance(node.op, ast.Div)
        and not source.has_future("division")
        and (is_certain or sizes.becomes_size(source, node))
    ]
    wanted = {*vocabulary.BUILTINS, "cmp", "file", "execfile", *_CHANGED_BUILTINS, *["round"] * is_certain}
    names = [name for name in source.all(ast.Name) if name.id in wanted and signs.is_builtin(source, name)]
    if not is_certain:  # it may rely on laziness
        names = [name for name in names if name.id not in _CHANGED_BUILTINS or not _is_iterated(source, name)]
    comparisons = [keyword for keyword in source.all(ast.keyword) if _is_sort_order(source, keyword)]
    attributes = [
        node
        for node in source.all(ast.Attribute)
        if node.attr in hooks.DICT_METHODS | _MOVED_MEMBERS | {"load", "loads", "floor", "ceil"}
    ]
    if not is_certain:
        attributes = [node for node in attributes if node.attr not in hooks.VIEWS or _is_indexed(source, node)]
    imports = [*source.all(ast.Import), *source.all(ast.ImportFrom)]
    changed = {
        node
        for node in (*divisions, *names, *attributes, *imports, *comparisons)
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        and not (
            isinstance(node, ast.Name | ast.Attribute | ast.Import | ast.ImportFrom) and signs.is_guarded(source, node)
        )
    }

    def change() -> None:
        setattr(builtins, HOOKS, hooks)
        for parent in reversed(list(ast.walk(source.tree))):
            for field, value in ast.iter_fields(parent):
                if isinstance(value, list):
                    value[:] = [_changed(source, child) if child in changed else child for child in value]
                elif isinstance(value, ast.AST) and value in changed:
                    setattr(parent, field, _changed(source, value))
        for definition in source.all(ast.ClassDef):
            definition.decorator_list.append(hook_call(HOOKS, "with_special_methods", at=definition).func)

    return change


def _is_iterated(source: Source, function: ast.Name) -> bool:
    user = source.parents.get(source.parents[function])
    callee = getattr(getattr(user, "func", None), "id", "")
    return isinstance(user, ast.For | ast.comprehension) or callee in ("enumerate", "iter", "next")


def _is_indexed(source: Source, method: ast.Attribute) -> bool:
    return isinstance(source.parents.get(source.parents[method]), ast.Subscript)


def _is_sort_order(source: Source, keyword: ast.keyword) -> bool:
    callee = getattr(source.parents[keyword], "func", None)
    return keyword.arg == "cmp" and getattr(callee, "attr", getattr(callee, "id", "")) in ("sort", "sorted")


def _changed(source: Source, node: Any) -> Any:
    match node:
        case ast.BinOp():
            return hook_call(HOOKS, "divide", node.left, node.right, at=node)
        case ast.AugAssign(target=ast.Name(id=name)):
            value = hook_call(
                HOOKS, "divide", ast.copy_location(ast.Name(name, ast.Load()), node), node.value, 1, at=node
            )
            return ast.copy_location(ast.Assign([node.target], value), node)
        case ast.AugAssign(target=ast.Attribute() | ast.Subscript() as target):
            target.value = hook_call(HOOKS, "Dividing", target.value, at=target)
        case ast.keyword():
            node.arg, node.value = "key", hook_call(HOOKS, "cmp_to_key", node.value, at=node)
        case ast.Name():
            getter = ast.Lambda(ast.arguments([], [], None, [], [], None, []), node)
            return hook_call(HOOKS, "builtin", node.id, ast.copy_location(getter, node), at=node)
        case ast.Attribute():
            node.value = hook_call(HOOKS, "owner", node.value, node.attr, source.dialect is Dialect.PYTHON_2, at=node)
        case ast.Import() | ast.ImportFrom() if not getattr(node, "level", 0):
            return _import(source, node)
    return node


def _import(source: Source, node: ast.Import | ast.ImportFrom) -> ast.stmt:
    """The same statement, with Python 2's `__import__` in force for it."""
    modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
    tops = [module.partition(".")[0] for module in modules]
    beside = [] if source.has_future("absolute_import") else signs.siblings(source, tops)
    if source.dialect is Dialect.EITHER and not signs.takes_names_of_sibling(source, node):
        beside = []
    if not beside and all(top not in (*vocabulary.MODULES, "itertools", "urllib") for top in tops):
        return node
    context = ast.withitem(hook_call(HOOKS, "Importing", *beside, at=node))
    return ast.copy_location(ast.With([context], [node]), node)
