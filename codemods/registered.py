"""The edits and findings that follow from the registry's data. Shared by several codemods."""

import ast
import builtins
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import TypeVar

from codemods.callees import on_reaching
from codemods.defaults import write_out
from codemods.importing import importing, is_unused, library_imports, listed_part, rewrite_import, spelled
from codemods.provenance import is_member_from
from codemods.stand_ins import with_helper
from migrate.differences import (
    ChangedDefault,
    Deprecated,
    Entry,
    Inlined,
    MovedArguments,
    Removed,
    Renamed,
    RenamedKeyword,
    RenamedMethod,
    Replaced,
    entries,
)
from migrate.facts import Kind as ValueKind
from migrate.rewrite import Answer, CallSite, Code, Edit, Proposal, Rule, fixed, review
from migrate.rewrite.python2 import is_guarded

NAMES = (Renamed, Inlined, Replaced, Removed)
Names = Mapping[str, Entry]
Import = ast.Import | ast.ImportFrom
Kind = TypeVar("Kind", bound=Entry)


def follow_registry(rule: Rule) -> None:
    """Make `rule` handle every entry that is filed under its name."""
    if names := {entry.name: entry for entry in entries(Entry, rule.name) if isinstance(entry, NAMES)}:
        rule.on(ast.Attribute, named={_last(name) for name in names})(partial(_attribute, names))
        rule.on(ast.Name, named={_last(name) for name in names})(partial(_starred, names))
        rule.on(ast.Import, ast.ImportFrom)(partial(_imported, names))
    if methods := entries(RenamedMethod, rule.name):
        rule.on_call(*{_last(entry.name) for entry in methods})(partial(_method, methods))
    if keywords := entries(RenamedKeyword, rule.name):
        on_reaching(rule, *{_last(entry.name) for entry in keywords})(partial(_keywords, keywords))
    if defaults := entries(ChangedDefault, rule.name):
        on_reaching(rule, *{_last(entry.name) for entry in defaults})(partial(_defaults, defaults))
    if moves := entries(MovedArguments, rule.name):
        rule.on_call(*{_last(entry.name) for entry in moves})(partial(_moves, moves))


def _last(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def _holds(code: Code, entry: Entry) -> bool:
    return code.release is None or code.release.era in entry.eras


def _still_works(*some: Entry) -> bool:
    return all(isinstance(entry, Deprecated) for entry in some)


def _message(entry: Entry) -> str:
    match entry:
        case Renamed(new=new) | Inlined(expression=new):
            return f"{entry.name} is {new} today"
        case Removed(advice=advice):
            return f"{entry.name} is gone; {advice}"
    return f"{entry.name} is gone; this function does what it did"


def _needing(code: Code, edit: Edit, modules: Iterable[str] = (), helpers: Iterable[str] = ()) -> Edit:
    for module in modules:
        edit = importing(code, module, edit)
    return reduce(with_helper, helpers, edit)


def _is_taken(code: Code, node: ast.AST, name: str) -> bool:
    """Whether `name` means something of the project's own at `node`."""
    scopes = code.source.scopes
    return name in scopes.bound[scopes.owner(name, node)] and not code.edit.style.imports(name)


def _alias_of(code: Code, node: ast.expr, module: str) -> str | None:
    """The `np` of an `import numpy as np` above `node`."""
    lines = (line for line in code.source.tree.body if isinstance(line, ast.Import) and line.lineno < node.lineno)
    names = (alias.asname for line in lines for alias in line.names if alias.name == module)
    return next((name for name in names if name and not code.edit.style.is_variable(name)), None)


def _attribute(names: Names, code: Code, node: ast.Attribute) -> Answer:
    owner = code.facts.name(node.value)
    entry = names.get(f"{owner}.{node.attr}") or (owner and names.get(code.facts.name(node) or ""))
    if not entry or not _holds(code, entry) or not isinstance(node.ctx, ast.Load) or is_guarded(code.source, node):
        return None
    if isinstance(entry, Removed) and code.facts.name(code.parent(node)) in names:
        return None  # what is taken from this module has an entry of its own
    if isinstance(entry, Renamed) and entry.new.rpartition(".")[0] == owner:
        edit = code.edit.rename(node, _last(entry.new))
        return fixed(node, f"{node.attr} is {_last(entry.new)} today", edit).optional(_still_works(entry))
    return _use(code, node, entry)


def _starred(names: Names, code: Code, node: ast.Name) -> Answer:
    entry = names.get(code.facts.name(node) or "")
    if not entry or not _holds(code, entry) or _is_taken(code, node, node.id):
        return None
    stars = [line.module for line in code.source.all(ast.ImportFrom) if line.names[0].name == "*"]
    if entry.name.rpartition(".")[0] not in stars:
        return None
    if isinstance(entry, Renamed) and entry.new.rpartition(".")[0] in stars:
        return fixed(node, _message(entry), code.edit.rename(node, _last(entry.new))).optional(_still_works(entry))
    return _use(code, node, entry)


def _use(code: Code, node: ast.expr, entry: Entry) -> Proposal:
    modules: Iterable[str] = ()
    helpers: Iterable[str] = ()
    match entry:
        case Renamed(new=text):
            modules = ["torch"] if text.startswith("torch.") else list(filter(None, [text.rpartition(".")[0]]))
        case Inlined(expression=text, modules=modules):
            node, text = _only_the_item(code, node, text)
        case Replaced(helper=helper):
            text, helpers = _last(helper), [helper]
        case _:
            return review(node, _message(entry))
    if text in dir(builtins) and _is_taken(code, node, text):
        text, modules = f"builtins.{text}", ["builtins"]
    aliases = {module: alias for module in modules if (alias := _alias_of(code, node, module))}
    modules = [module for module in modules if module not in aliases]
    for module, alias in aliases.items():
        text = re.sub(rf"(?<![\w.]){re.escape(module)}\b", alias, text)
    edit = code.edit.replace(node, text.replace("{", "{{").replace("}", "}}"))
    proposal = fixed(node, _message(entry), _needing(code, edit, modules, helpers)).optional(_still_works(entry))
    used = (name.id for name in ast.walk(ast.parse(text)) if isinstance(name, ast.Name))
    taken = next((name for name in used if name not in aliases.values() and _is_taken(code, node, name)), None)
    return proposal.for_a_person(f"the name {taken} means something else here") if taken else proposal


def _only_the_item(code: Code, node: ast.expr, text: str) -> tuple[ast.expr, str]:
    """Where `text` builds a table of which one item is read, that item is enough."""
    match code.parent(node), ast.parse(text, mode="eval").body:
        case ast.Subscript(slice=ast.Constant(key), ctx=ast.Load()) as item, ast.DictComp(ast.Name(name), value, _):
            return item, re.sub(rf"\b{name}\b", lambda _: repr(key), ast.unparse(value))
    return node, text


def _imported(names: Names, code: Code, node: Import) -> Answer:
    dotted = library_imports(code, node)
    listed = {alias: names.get(listed_part(name, names)) for alias, name in dotted.items()}
    changed = {alias: entry for alias, entry in listed.items() if entry and _holds(code, entry)}
    if not changed or is_guarded(code.source, node):
        return None
    first = next(iter(changed.values()))
    if len(changed) == len(node.names) and not isinstance(first, Renamed) and is_unused(code, node):
        return fixed(node, f"{first.name} is gone, and nothing uses this import", code.edit.delete(node))
    # Other files may import the old names from this one, so they stay bound.
    if in_place := _renamed_in_place(code, node, changed):
        return fixed(node, _message(first), *in_place).optional(_still_works(*changed.values()))
    bindings = {alias: _binding(dotted[alias], alias, entry) for alias, entry in changed.items()}
    if lost := next((changed[alias] for alias, binding in bindings.items() if binding is None), None):
        return review(node, _message(lost))
    kept = ", ".join(ast.unparse(alias) for alias in node.names if alias not in changed)
    head = f"from {node.module} import " if isinstance(node, ast.ImportFrom) else "import "
    statements = _merged([head + kept] * bool(kept) + [line for lines in bindings.values() for line in lines or ()])
    helpers = [entry.helper for entry in changed.values() if isinstance(entry, Replaced)]
    edit = _needing(code, rewrite_import(code, node, statements), helpers=helpers)
    return fixed(node, _message(first), edit).optional(_still_works(*changed.values()))


def _renamed_in_place(code: Code, node: Import, changed: Mapping[ast.alias, Entry]) -> list[Edit]:
    """Empty unless every name has stayed in its module."""
    edits = []
    for alias, entry in changed.items():
        if not isinstance(entry, Renamed) or entry.new.rpartition(".")[0] != getattr(node, "module", None):
            return []
        edits.append(code.edit.replace(alias, spelled(_last(entry.new), alias.asname or alias.name)))
    return edits


def _binding(dotted: str, alias: ast.alias, entry: Entry) -> list[str] | None:
    """Statements that bind what `alias` bound. None if there are none."""
    bound = alias.asname or alias.name
    match entry:
        case Renamed(new=new) if "." not in bound:
            module, _, name = (new + dotted.removeprefix(entry.name)).rpartition(".")
            if module:
                return [f"from {module} import {spelled(name, bound)}"]
            return [f"{bound} = {name}" if name in dir(builtins) else f"import {spelled(name, bound)}"]
        case Renamed(new=new) if dotted == entry.name and new.partition(".")[0] == bound.partition(".")[0]:
            return [f"import {new}"]  # `import a.b` binds `a`, and each `a.b` is renamed where it stands
        case Inlined(expression=expression, modules=modules) if dotted == entry.name:
            return [*(f"import {module}" for module in modules), f"{bound} = {expression}"]
        case Replaced(helper=helper) if dotted == entry.name:
            return [f"{bound} = {_last(helper)}"] * (bound != _last(helper))
    return None


def _merged(statements: list[str]) -> list[str]:
    """With one `from` import for each module, and the assignments last."""
    groups: dict[str, list[str]] = {}
    for statement in sorted(statements, key=lambda statement: " = " in statement):
        head, _, names = statement.partition(" import ") if statement.startswith("from ") else (statement, "", "")
        groups.setdefault(head, []).extend(filter(None, [names]))
    return [f"{head} import {', '.join(names)}" if names else head for head, names in groups.items()]


def _method(among: list[RenamedMethod], code: Code, call: CallSite) -> Answer:
    method = call.node.func
    if not isinstance(method, ast.Attribute) or not call.is_method or is_guarded(code.source, method):
        return None
    if code.of(call.receiver).all(lambda value: value.kind is ValueKind.DICT):  # Python 2's rules have those
        return None
    for entry in (entry for entry in among if _last(entry.name) == call.name and _holds(code, entry)):
        if is_member_from(code, method, entry.name.partition(".")[0]) or code.facts.always_relied(
            call.node, entry.rule
        ):
            return fixed(call.node, f"{call.name} is {entry.new} today", code.edit.rename(method, entry.new))
    return None


def _called(code: Code, call: CallSite, among: list[Kind]) -> list[Kind]:
    return [entry for entry in among if entry.name == call.library and _holds(code, entry)]


def _keywords(among: list[RenamedKeyword], code: Code, call: CallSite) -> Answer:
    return [
        fixed(keyword, f"{entry.old}= is {entry.new}= today", code.edit.rename_keyword(keyword, entry.new))
        for entry in _called(code, call, among)
        if (keyword := call.keyword(entry.old))
    ]


def _defaults(among: list[ChangedDefault], code: Code, call: CallSite) -> Answer:
    # A position counts the first argument of `torch.f` too.
    whole = replace(call, args=[call.receiver, *call.args]) if call.receiver else call
    proposals = []
    for entry in _called(code, call, among):
        message = entry.remark or f"the default of {entry.keyword} was {entry.was}"
        if proposal := write_out(code, whole, entry.position, f"{entry.keyword}={entry.was}", message):
            proposals.append(replace(proposal, edits=(_needing(code, proposal.edits[0], entry.modules),)))
    return proposals


def _moves(among: list[MovedArguments], code: Code, call: CallSite) -> Answer:
    for entry in _called(code, call, among):
        moved = call.node.args[entry.position :]
        message = f"{entry.keywords[0]} and what follows it must be passed by name today"
        if any(isinstance(argument, ast.Starred) for argument in call.node.args):
            return review(call.node, f"{message}; check the unpacked arguments")
        if len(moved) > len(entry.keywords):
            return review(call.node, f"{message}, and some of these arguments are gone")
        if moved:
            return fixed(call.node, message, *code.edit.name_arguments(moved, entry.keywords))
    return None
