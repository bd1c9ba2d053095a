import ast
from dataclasses import replace

from codemods.importing import importing, moved_import, refer_to
from codemods.searching import defined_functions
from migrate.facts import Kind
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Edit, Rule, fixed, review
from migrate.rewrite.python2 import BUILTINS, DICT_METHODS, MEMBERS, SPECIAL_METHODS, Dialect, is_builtin, is_guarded

rule = Rule(
    "python2-names",
    "Replace the builtins and methods that Python 3 renamed",
    why="""`xrange`, `unicode`, `reduce`, `iteritems`, `has_key`, `izip` and their kin are gone, and Python 3 does not
    call `next`, `__nonzero__` or `__div__`. Code that already allows for both Pythons is left alone.""",
    before="steps = [step for step in xrange(3) if {1: 2}.has_key(step)]",
    after="steps = [step for step in range(3) if step in {1: 2}]",
    releases=ALWAYS,
    language="python2",
)

NO_SUCCESSOR = {
    "cmp": "write (a > b) - (a < b)",
    "execfile": "write exec(open(path).read())",
    "apply": "write function(*arguments)",
    "buffer": "use memoryview",
}
IGNORED_TODAY = {
    "__metaclass__": "pass metaclass= in the class statement",
    "__cmp__": "define __eq__ and __lt__",
    "__getslice__": "handle slices in __getitem__",
}


def can_be_starred(code: Code, name: str) -> bool:
    """Whether `from module import *` may bring a thing of the project's own by that name."""
    has_star = any(alias.name == "*" for alias in code.source.all(ast.alias))
    return has_star and any(name in source.scopes.bound[source.tree] for source in code.project.files)


@rule.on(ast.Name, named=[*BUILTINS, *NO_SUCCESSOR, "file"])
def builtin(code: Code, node: ast.Name) -> Answer:
    if not is_builtin(code.source, node) or is_guarded(code.source, node) or can_be_starred(code, node.id):
        return None
    if node.id not in BUILTINS:
        if code.source.dialect is Dialect.PYTHON_3 or getattr(code.parent(node), "func", None) is not node:
            return None
        if node.id == "file":
            return fixed(node, "file is open in Python 3", code.edit.replace(node, "open"))
        return review(node, f"Python 3 has no {node.id}; {NO_SUCCESSOR[node.id]}")
    module, _, name = BUILTINS[node.id].rpartition(".")
    message, edit = f"{node.id} is {BUILTINS[node.id]} in Python 3", code.edit.replace(node, name)
    if module:
        return fixed(node, message, replace(edit, needs=(f"from {module} import {name}",)))
    is_taken = name in code.source.scopes.bound[code.source.scopes.owner(name, node)]
    return fixed(node, message, refer_to(code, node, f"builtins.{name}") if is_taken else edit)


@rule.on(ast.Attribute, only=lambda known: known.name in MEMBERS)
def member(code: Code, node: ast.Attribute) -> Answer:
    old = code.facts.name(node) or ""
    if not isinstance(node.ctx, ast.Load) or is_guarded(code.source, node):
        return None
    return fixed(node, f"{old} is {MEMBERS[old]} in Python 3", refer_to(code, node, MEMBERS[old]))


@rule.on(ast.ImportFrom)
def imported_member(code: Code, node: ast.ImportFrom) -> Answer:
    return moved_import(code, node, MEMBERS, "in Python 3")


@rule.on_call("setdefaultencoding")
def default_encoding(code: Code, call: CallSite) -> Answer:
    statement = code.parent(call.node)
    if call.is_from("sys") and isinstance(statement, ast.Expr) and not is_guarded(code.source, statement):
        return fixed(call.node, "Python 3 has no setdefaultencoding, and uses UTF-8", code.edit.delete(statement))
    return None


@rule.on_call(*DICT_METHODS, "has_key")
def dict_method(code: Code, call: CallSite) -> Answer:
    if not call.is_method or call.receiver is None or call.is_ours or is_guarded(code.source, call.node):
        return None
    if len(call.node.args) + len(call.node.keywords) != (call.name == "has_key"):
        return None
    is_dict = code.of(call.receiver).all(lambda value: value.kind is Kind.DICT)
    if not is_dict and (call.name in code.project.survey(defined_functions) or code.source.dialect is Dialect.PYTHON_3):
        return None
    message = f"Python 3 has no {call.name}"
    if call.name == "has_key":
        return fixed(call.node, message, membership(code, call.node, call.args[0], call.receiver))
    edits = [code.edit.rename(call.node.func, DICT_METHODS[call.name])]
    if code.call(code.parent(call.node), "next") or code.call_on(call.node, "next"):
        edits.append(code.edit.wrap(call.node, "iter({it})"))
    return fixed(call.node, message, *edits)


def membership(code: Code, call: ast.Call, key: ast.expr, mapping: ast.expr) -> Edit:
    parent = code.parent(call)
    negation = parent if isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not) else None
    template = "{key} not in {mapping}" if negation else "{key} in {mapping}"
    return code.edit.replace(negation or call, template, key=key, mapping=mapping)


@rule.on_call("sort", "sorted")
def comparison_function(code: Code, call: CallSite) -> Answer:
    keyword = call.keyword("cmp")
    if keyword is None or call.is_ours or is_guarded(code.source, call.node):
        return None
    message = "Python 3 sorts by key, not by cmp"
    if call.keyword("key"):
        return review(call.node, f"{message}; join the two with functools.cmp_to_key")
    edit = code.edit.wrap(keyword.value, "functools.cmp_to_key({it})")
    return fixed(call.node, message, code.edit.rename_keyword(keyword, "key"), importing(code, "functools", edit))


@rule.on(ast.ClassDef)
def special_methods(code: Code, node: ast.ClassDef) -> Answer:
    if code.source.dialect is Dialect.PYTHON_3:
        return None
    members = {statement.name: statement for statement in node.body if isinstance(statement, ast.FunctionDef)}
    assigned = {getattr(s.targets[0], "id", ""): s for s in node.body if isinstance(s, ast.Assign)}
    proposals = []
    for name, statement in (*members.items(), *assigned.items()):
        new = SPECIAL_METHODS.get(name)
        if new and new not in members and new not in assigned and (name != "next" or "__iter__" in members):
            edit = code.edit.insert_after(statement, f"{new} = {name}", blank_line=True)
            proposals.append(fixed(statement, f"Python 3 calls {new}", edit))
        elif name in IGNORED_TODAY and code.source.dialect is Dialect.PYTHON_2 and not is_abstract(statement):
            proposals.append(review(statement, f"Python 3 ignores {name}; {IGNORED_TODAY[name]}"))
    return proposals


def is_abstract(statement: ast.stmt) -> bool:
    """Without its metaclass, an abstract class only checks less."""
    return ast.unparse(statement).endswith("ABCMeta")
