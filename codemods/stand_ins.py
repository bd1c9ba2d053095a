"""Put a helper in the place of something of a library's. Shared by several codemods."""

import ast
from dataclasses import replace

from migrate.differences import Entry, StandIn, helper_text
from migrate.rewrite import Code, Edit, Project, Proposal, fixed


def holds(code: Code, entry: Entry) -> bool:
    return code.release is not None and code.release.era in entry.eras


def was_seen(code: Code, node: ast.AST, entry: Entry) -> bool:
    return entry.name in code.facts.details(node, entry.rule)


def calling(code: Code, node: ast.expr, helper: str, arguments: str = "", **slots: ast.AST | str) -> Edit:
    """Put the helper's name, and `arguments` after it, in the place of `node`."""
    return with_helper(code.edit.replace(node, helper.rpartition(".")[2] + arguments, "", **slots), helper)


def with_helper(edit: Edit, helper: str) -> Edit:
    return replace(edit, needs=(*edit.needs, *helper_text(helper)))


def stand_in(code: Code, node: ast.expr, entry: StandIn, name: str) -> Proposal:
    """For a function or a class. A helper gives the old result for every input, so any evidence is enough."""
    return fixed(node, entry.name, calling(code, node, entry.helpers[name])).either_way()


def torchvision_name(code: Code, node: ast.AST) -> str:
    """The last name of something of torchvision's. Else empty."""
    name = code.facts.name(node) or ""
    return name.rpartition(".")[2] if name.startswith("torchvision.") else ""


def is_reference(code: Code, node: ast.Name | ast.Attribute) -> bool:
    """Whether it reads something from torchvision, and not from an attribute of the project's that holds it."""
    is_direct = isinstance(node, ast.Name) or (code.facts.name(node.value) or "").startswith("torchvision")
    return is_direct and isinstance(node.ctx, ast.Load) and bool(torchvision_name(code, node))


def torchvision_names(project: Project) -> set[str]:
    files = (code for code in project.files.values() if "torchvision" in code.source.text)
    return {
        torchvision_name(code, node)
        for code in files
        for node in (*code.source.all(ast.Attribute), *code.source.all(ast.Name))
    }
