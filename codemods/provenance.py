"""Tell that an object belongs to a library of which inference knows nothing. Shared by several codemods."""

import ast
from collections.abc import Container
from typing import NamedTuple

from codemods.searching import defined_functions, passed_as
from migrate.rewrite import Code, Project


class Family(NamedTuple):
    """Objects of one library. A subscript of one is taken to be another."""

    makers: Container[str]  # dotted names of functions and classes
    members: Container[str]  # methods and attributes that give another


def comes_from(code: Code, node: ast.expr, family: Family) -> bool:
    """Whether every value that is seen to reach `node` is of the family."""
    seen: set[ast.expr] = set()
    pending, is_made = [(code, node)], False
    while pending:
        code, node = pending.pop()
        if node in seen or (isinstance(node, ast.Constant) and node.value is None):
            continue
        seen.add(node)
        if (call := code.call(node)) and call.library and call.library in family.makers:
            is_made = True
        elif origins := _origins(code, node, family):
            pending += origins
        else:
            return False
    return is_made


def _origins(code: Code, node: ast.expr, family: Family) -> list[tuple[Code, ast.expr]]:
    match node:
        case ast.Attribute(ast.Name("self"), name):
            targets = (other for other in code.source.named(ast.Attribute, name) if isinstance(other.ctx, ast.Store))
            return [(code, _assigned(code, target)) for target in targets]
        case ast.Call(ast.Attribute(owner, name)) | ast.Attribute(owner, name) if name in family.members:
            return [(code, owner)]
        case ast.Subscript(owner):
            return [(code, owner)]
        case ast.Name():
            names = (name for name in code.source.scopes.mentions(node) if isinstance(name.ctx, ast.Store))
            return [(code, _assigned(code, name)) for name in names] + passed_as(code, node)
    return []


def _assigned(code: Code, target: ast.expr) -> ast.expr:
    match code.parent(target):
        case ast.Assign(_, value) | ast.withitem(value):
            return value
    return ast.Constant(...)  # of no family


def imported_packages(project: Project) -> set[str]:
    modules = [alias.name for source in project.files for line in source.all(ast.Import) for alias in line.names]
    modules += [line.module or "" for source in project.files for line in source.all(ast.ImportFrom) if not line.level]
    return {module.partition(".")[0] for module in modules}


def _own_members(project: Project) -> set[str]:
    stores = (node for source in project.files for node in source.all(ast.Attribute) if type(node.ctx) is ast.Store)
    bodies = (line for source in project.files for each in source.all(ast.ClassDef) for line in each.body)
    constants = (ast.unparse(target) for line in bodies if isinstance(line, ast.Assign) for target in line.targets)
    return project.survey(defined_functions) | {node.attr for node in stores} | set(constants)


def is_member_from(code: Code, node: ast.Attribute, package: str) -> bool:
    """For a name that only `package` gives its objects: whether the project uses that, and has no such name itself."""
    if code.facts.name(node) or package not in code.project.survey(imported_packages):
        return False
    return node.attr not in code.project.survey(_own_members)
