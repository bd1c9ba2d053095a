"""Look for a thing anywhere in a project. Shared by several codemods."""

import ast
from collections import defaultdict

from migrate.rewrite import CallSite, Code, Project


def is_named_in(project: Project, *words: str) -> bool:
    """Whether one of `words` is part of a name or a string. What comments and docstrings say must not steer an edit."""
    files = (code for code in project.files.values() if any(word in code.source.text for word in words))
    return any(word in name for code in files for name in _names(code) for word in words)


def may_be_loaded(project: Project, *words: str) -> bool:
    """Whether another program in the folder has one of `words`, and could have saved what this one loads."""
    return any(word.encode() in project.nearby for word in words) and any(project.calls("load", "read_pickle"))


def _names(code: Code) -> set[str]:
    source = code.source
    strings = (node.value for node in source.all(ast.Constant) if not isinstance(code.parent(node), ast.Expr))
    return {
        *(node.id for node in source.all(ast.Name)),
        *(node.attr for node in source.all(ast.Attribute)),
        *(node.arg or "" for node in source.all(ast.keyword)),
        *(node.name for node in source.all(ast.alias)),
        *(node.module or "" for node in source.all(ast.ImportFrom)),
        *(text for text in strings if isinstance(text, str)),
    }


def defined_functions(project: Project) -> set[str]:
    """The names of its functions and methods."""
    return {function.name for source in project.files for function in source.all(ast.FunctionDef)}


def callers(project: Project) -> dict[ast.AST, list[tuple[Code, CallSite]]]:
    """The calls that are seen to reach each of its functions."""
    found: dict[ast.AST, list[tuple[Code, CallSite]]] = defaultdict(list)
    for code in project.files.values():
        for node, call in code.calls.items():
            for callee in project.facts.callees(node):
                found[callee.node].append((code, call))
    return found


def call_sites(project: Project, function: ast.AST) -> list[tuple[Code, CallSite]]:
    """Those that are seen to reach a function, and the calls of its name on unknown objects."""
    by_name = project.calls(getattr(function, "name", "<lambda>"))
    unknown = [(code, call) for code, call in by_name if call.is_method and not (call.is_ours or call.library)]
    return [*project.survey(callers).get(function, []), *(pair for pair in unknown if _may_be_ours(*pair))]


def _may_be_ours(code: Code, call: CallSite) -> bool:
    return code.of(call.receiver).any(lambda value: value.is_unknown)


def passed_as(code: Code, parameter: ast.expr) -> list[tuple[Code, ast.expr]]:
    """What the callers of its function give for a parameter. Empty for anything else."""
    function = code.scope(parameter)
    names = [each.arg for each in function.args.args] if isinstance(function, ast.FunctionDef) else []
    if not isinstance(parameter, ast.Name) or parameter.id not in names:
        return []
    position = names.index(parameter.id) - (names[0] == "self")
    calls = code.project.survey(callers).get(function, []) if position >= 0 else []
    return [(home, given) for home, call in calls if (given := call.arg(position, parameter.id))]


def parameter_names(project: Project) -> set[str]:
    """The names under which it keeps weights."""
    made = [code.parent(call.node) for code, call in project.calls("Parameter")]
    targets = [target for parent in made if isinstance(parent, ast.Assign) for target in parent.targets]
    return {"weight", "bias", *filter(None, map(last_name, targets))}


def last_name(node: ast.expr) -> str | None:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def handed_to_calls(project: Project, name: str) -> list[tuple[Code, ast.AST]]:
    """Where a function of this name is handed to a call."""
    found: list[tuple[Code, ast.AST]] = []
    for source, code in project.files.items():
        named: list[ast.expr] = [*source.named(ast.Name, name), *source.named(ast.Attribute, name)]
        found += [(code, each) for each in named if (call := code.call(code.parent(each))) and each in call.node.args]
    return found
