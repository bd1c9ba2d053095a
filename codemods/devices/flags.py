"""The test that chooses the GPU, and the place at which it can choose a device once."""

import ast
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from codemods.devices.target import prepares_cuda
from codemods.ordering import start_of
from migrate.facts import Kind
from migrate.rewrite import Code, Edit, Project

NAMES = ("device", "torch_device")


class Flag(NamedTuple):
    text: str
    home: ast.AST  # the innermost scope that has one of its variables
    follows: str  # the tensor of `x.is_cuda`

    @classmethod
    def of(cls, code: Code, test: ast.expr) -> "Flag":
        scopes, text = code.source.scopes, code.source.read_span(code.source.span(test))
        owners = {scopes.owner(name.id, test) for name in _variables(code, test)} or {code.scope(test)}
        home = next(scope for scope in code.ancestors(test) if scope in owners)
        is_of_a_tensor = isinstance(test, ast.Attribute) and test.attr == "is_cuda" and _is_no_setting(code, test)
        return cls(text, home, text.removesuffix(".is_cuda").removesuffix(".data") if is_of_a_tensor else "")


def _is_no_setting(code: Code, test: ast.Attribute) -> bool:
    is_tensor = code.of(test.value).all(lambda value: value.is_tensor)
    has_setting = "is_cuda" in code.project.survey(_stores) or any(
        "is-cuda" in each.text or "-is_cuda" in each.text for each in code.project.files
    )
    return is_tensor or (not has_setting and code.of(test.value).all(lambda value: value.is_tensor or value.is_unknown))


def _variables(code: Code, test: ast.expr) -> list[ast.Name]:
    return [part for part in ast.walk(test) if isinstance(part, ast.Name) and not code.facts.name(part)]


def unused_name(code: Code, home: ast.AST, taken: Mapping[ast.AST, set[str]]) -> str:
    source, is_global = code.source, isinstance(home, ast.Module)
    used = {
        *source.names(ast.Name),
        *code.edit.new_names,
        *(name for names in source.scopes.bound.values() for name in names),
    }
    for scope, names in taken.items():
        if is_global or scope is home or scope in code.ancestors(home) or home in code.ancestors(scope):
            used |= names
    if is_global and any(alias.name == "*" for other in code.project.files for alias in other.all(ast.alias)):
        used |= {name for other in code.project.files for name in other.scopes.bound[other.tree]}
    return next(name for number in count() if (name := (*NAMES, f"device_{number}")[min(number, 2)]) not in used)


def definition_of(
    code: Code, flag: Flag, branches: Sequence[ast.If | ast.IfExp], name: str, right_before: bool = False
) -> Edit | None:
    """The line that sets `name` for all these branches, if the flag cannot change between it and them."""
    test = branches[0].test
    line = f"{name} = {{torch}}.device('cuda' if {{flag}} else 'cpu')"
    if right_before:
        statement = code.statement(branches[0])
        is_own = statement is branches[0] and not isinstance(code.parent(statement), ast.ClassDef)
        return code.edit.insert_line(statement, line, flag=flag.text) if is_own else None
    stores = _stores_of(code, test, flag.home)
    if stores is None or any(isinstance(part, ast.Subscript) for part in ast.walk(test)):
        return None
    if any(isinstance(part, ast.Call) for part in ast.walk(test)) and code.project.survey(prepares_cuda):
        return None
    inner = [branch for branch in branches if code.scope(branch) is not flag.home]
    if inner or (stores and isinstance(flag.home, ast.Module)):
        last = _after_which(code, stores, branches, inner) if stores else None
        return code.edit.insert_line(last, line, is_below=True, flag=flag.text) if last else None
    first = _statement_around(code, branches)[0]
    if any(start_of(store) >= start_of(first) for store in stores) or isinstance(code.parent(first), ast.ClassDef):
        return None
    return code.edit.insert_line(first, line, flag=flag.text)


def _after_which(
    code: Code, stores: Sequence[ast.AST], branches: Sequence[ast.AST], inner: Sequence[ast.AST]
) -> ast.stmt | None:
    """The statement that settles the flag, if all the branches run after it."""
    first, last = _statement_around(code, stores)
    block = code.edit.block_of(last)
    later = block[block.index(last) + 1 :]
    if isinstance(code.parent(last), ast.ClassDef) or any(
        isinstance(each, ast.For | ast.While) for each in code.ancestors(last)
    ):
        return None
    if any(
        set(code.ancestors(branch)).isdisjoint(later) and branch not in later
        for branch in branches
        if branch not in inner
    ):
        return None
    between = (node for each in block[block.index(first) : block.index(last) + 1] for node in ast.walk(each))
    calls = [node for node in between if isinstance(node, ast.Call) and code.scope(node) is code.scope(last)]
    functions = {code.scope(branch) for branch in inner}
    return None if any(functions & code.project.functions_reached(call) for call in calls) else last


def _statement_around(code: Code, nodes: Sequence[ast.AST]) -> tuple[ast.stmt, ast.stmt]:
    """In the innermost block that has all the nodes, the first and the last statement that has one."""
    chains = [[each for each in (node, *code.ancestors(node)) if isinstance(each, ast.stmt)] for node in nodes]
    for statement in chains[0]:
        block = code.edit.block_of(statement)
        found = [next((each for each in chain if each in block), None) for chain in chains]
        if all(found):
            ordered = sorted(filter(None, found), key=start_of)
            return ordered[0], ordered[-1]
    raise AssertionError("the module's body has them all")


def _stores_of(code: Code, test: ast.expr, home: ast.AST) -> list[ast.AST] | None:
    """Of its variables and attributes. None if another function can make one."""
    stores: list[ast.AST] = []
    is_global = isinstance(home, ast.Module)
    if is_global and not isinstance(test, ast.Name) and code.project.survey(_sets_options_by_name):
        return None
    for name in _variables(code, test):
        from_outside = code.project.survey(_stores).get(name.id, ()) if is_global else ()
        if any(where.of(store.value).any(lambda value: value.kind is Kind.MODULE) for where, store in from_outside):
            return None
        stores += (each for each in code.source.scopes.mentions(name) if not isinstance(each.ctx, ast.Load))
    for part in (part for part in ast.walk(test) if isinstance(part, ast.Attribute) and not code.facts.name(part)):
        for where, store in code.project.survey(_stores).get(part.attr, ()):
            scope = where.scope(store)
            if scope is home:
                stores.append(store)
            elif not (isinstance(scope, ast.Module) or _is_of_a_new_object(where, store)):
                return None
    return stores if all(code.scope(store) is home for store in stores) else None


def _sets_options_by_name(project: Project) -> bool:
    """As when a file of settings is laid over the command line."""
    owners = [code.of(call.arg(0)) for code, call in project.calls("setattr") if not _is_self(call.arg(0))]
    if any(known.any(lambda value: value.is_unknown or "argparse" in str(value.const)) for known in owners):
        return True
    tables: list[tuple[Code, ast.AST]] = [(code, call.node) for code, call in project.calls("vars")]
    for source, code in project.files.items():
        tables += [(code, node) for node in source.named(ast.Attribute, "__dict__") if not _is_self(node.value)]
    return any(code.call_on(node, "update") or _is_stored_into(code, node) for code, node in tables)


def _is_stored_into(code: Code, table: ast.AST) -> bool:
    return isinstance(getattr(code.parent(table), "ctx", None), ast.Store)


def _is_self(node: ast.expr | None) -> bool:
    return getattr(node, "id", "") == "self"


def _is_of_a_new_object(code: Code, store: ast.Attribute) -> bool:
    owner, scope = store.value, code.scope(store)
    if not isinstance(owner, ast.Name):
        return False
    if owner.id == "self":
        return getattr(scope, "name", "") == "__init__"
    mentions = code.source.scopes.mentions(owner)
    return any(isinstance(each.ctx, ast.Store) and code.scope(each) is scope for each in mentions)


def _stores(project: Project) -> dict[str, list[tuple[Code, ast.Attribute]]]:
    found: dict[str, list[tuple[Code, ast.Attribute]]] = {}
    for source, code in project.files.items():
        for node in source.all(ast.Attribute):
            if not isinstance(node.ctx, ast.Load):
                found.setdefault(node.attr, []).append((code, node))
    return found
