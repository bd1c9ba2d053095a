"""What one file shows of the Python that it was written for."""

import ast
import os
import re
import sys
from collections.abc import Iterable

from ..source import Source, Unreadable
from .vocabulary import BUILTINS, DICT_METHODS, MODULES

_VERSION_TEST = re.compile(r"version|py_?[23]|python_?[23]|__package__", re.IGNORECASE)
_ONLY_3 = (ast.JoinedStr, ast.AnnAssign, ast.Nonlocal, ast.MatMult, ast.YieldFrom, ast.NamedExpr, ast.AsyncFunctionDef)
_AMBIGUOUS_MODULES = frozenset({"commands"})  # a likely name for a project's own module


def is_guarded(source: Source, node: ast.AST) -> bool:
    """Whether `node` is in code that already allows for both Pythons."""
    while (parent := source.parents.get(node)) is not None:
        if isinstance(parent, ast.If | ast.IfExp) and _VERSION_TEST.search(ast.unparse(parent.test)):
            return True
        if isinstance(parent, ast.Try) and len(parent.body) <= 3:
            caught = " ".join(ast.unparse(handler.type) if handler.type else "any" for handler in parent.handlers)
            is_probe = all(isinstance(line, ast.Import | ast.ImportFrom) or _is_alias(line) for line in parent.body)
            if (caught and is_probe) or re.search("NameError|ImportError|ModuleNotFound|AttributeError", caught):
                return True
        node = parent
    return False


def _is_alias(statement: ast.stmt) -> bool:
    return isinstance(getattr(statement, "value", None), ast.Name)


def is_builtin(source: Source, name: ast.Name) -> bool:
    return name.id not in source.scopes.bound[source.scopes.owner(name.id, name)]


def siblings(source: Source, names: Iterable[str]) -> list[str]:
    """Those of `names` that Python 2 found beside the file, in its package, before it looked anywhere else."""
    folder = source.path.parent
    if not os.path.isfile(folder / "__init__.py"):
        return []
    files = ((name, path) for name in names for path in (folder / f"{name}.py", folder / name / "__init__.py"))
    return [name for name, path in files if path != source.path and os.path.isfile(path)]


def takes_names_of_sibling(source: Source, node: ast.Import | ast.ImportFrom) -> bool:
    """Whether `from sibling import name` can mean no library, since the sibling defines that name."""
    if not isinstance(node, ast.ImportFrom) or node.module in sys.stdlib_module_names:
        return False
    try:
        sibling = Source.read(source.path.with_name(f"{node.module}.py"))
    except Unreadable:
        return False
    defined = {getattr(statement, "name", None) for statement in sibling.tree.body}
    return any(alias.name in defined or (alias.name == "*" and source.path.stem == "__init__") for alias in node.names)


def has_old_names(source: Source) -> bool:
    own = {function.name for function in source.all(ast.FunctionDef)}
    methods = (DICT_METHODS.keys() | {"has_key"}) - own
    found: list[ast.AST] = [name for name in source.all(ast.Name) if name.id in BUILTINS and is_builtin(source, name)]
    found += [alias for alias in source.all(ast.alias) if _names_old_module(source, alias)]
    found += [
        node for node in source.all(ast.Attribute) if node.attr in methods and getattr(node.value, "id", "") != "six"
    ]
    if source.path.name == "__init__.py" and "sys.path" not in source.text:
        imports = (
            node for node in source.all(ast.ImportFrom) if not node.level and siblings(source, [node.module or ""])
        )
        found += [node for node in imports if takes_names_of_sibling(source, node)]
    return any(not is_guarded(source, node) for node in found)


def _names_old_module(source: Source, alias: ast.alias) -> bool:
    return getattr(source.parents[alias], "module", alias.name) in MODULES.keys() - _AMBIGUOUS_MODULES


def needs_python_3(source: Source) -> bool:
    if any(source.all(kind) for kind in _ONLY_3) or re.match(r"#!.*python3", source.text):
        return True
    if any(isinstance(node.op, ast.MatMult) for node in source.all(ast.BinOp)):
        return True
    if any(parameter.annotation for parameter in source.all(ast.arg)):
        return True
    if any(parameters.kwonlyargs for parameters in source.all(ast.arguments)):
        return True
    # After a conversion, `print(x, end=" ")` is ours.
    has_future = "print_function" in source.text or source.origin.converted_lines
    for call in source.all(ast.Call):
        name = getattr(call.func, "id", "")
        if (name == "super" and not call.args) or (name == "print" and call.keywords and not has_future):
            return True
    return False


def print_calls(source: Source) -> list[ast.Call]:
    """Those written as Python 3 has them, with no `__future__` import to say why."""
    if "print_function" in source.text or source.origin.converted_lines:
        return []
    return [call for call in source.all(ast.Call) if getattr(call.func, "id", "") == "print"]
