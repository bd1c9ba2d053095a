"""Writes to a bare Tensor that a Variable wraps, as far as the source shows them."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from codemods.searching import callers
from migrate.rewrite import CallSite, Code, Project
from migrate.rewrite.usage import assigned_value, reads

VIEWS = ("t", "view", "view_as", "transpose", "squeeze", "unsqueeze", "expand", "expand_as", "narrow", "contiguous",
         "cuda", "cpu", "float")  # fmt: skip

Place = tuple[object, str]  # a variable with its scope, or an attribute with its class


def place_of(code: Code, node: ast.AST | None) -> Place | None:
    if isinstance(node, ast.Name):
        return code.source.scopes.owner(node.id, node), node.id
    if isinstance(node, ast.Attribute) and (owner := code.of(node.value)).is_ours:
        of = next(value.ref for value in owner if value.is_local)
        return (of.lineage()[-1] if hasattr(of, "lineage") else of), node.attr
    return None


def wrappings(project: Project) -> dict[Place, list[tuple[Code, ast.Call]]]:
    """The calls of `Variable` that share the memory of each place."""
    found = defaultdict(list)
    for code, call in project.calls("Variable"):
        if not call.keyword("volatile") and (place := place_of(code, _viewed(code, call.arg(0, "data")))):
            found[place].append((code, call.node))
    return found


def _viewed(code: Code, node: ast.expr | None) -> ast.expr | None:
    while True:
        if isinstance(node, ast.Subscript) and not code.of(node.slice).has_tensor:
            node = node.value
        elif view := code.call(node, *VIEWS):
            node = view.receiver
        else:
            return node


def is_in_a_graph(code: Code, write: ast.AST, wrapped: list[tuple[Code, ast.Call]], steps: int) -> bool:
    """Whether the write follows a use of one of the Variables, with a backward pass still to come."""
    scope = code.scope(write)
    source = code.source
    backwards = (call.node for home, call in code.project.calls("backward") if home is code)
    passes = [source.span(node).end for node in backwards if code.scope(node) is scope]
    at = source.span(code.statement(write)).start
    earlier = [start for use in _uses(code, scope, wrapped) if (start := source.span(use).start) < at]
    is_awaited = max(passes) > at if passes else scope is not source.tree
    if is_awaited and earlier and not any(max(earlier) < end <= at for end in passes):
        return True
    calls: list[tuple[Code, CallSite]] = code.project.survey(callers).get(scope, []) if steps else []
    return not passes and any(is_in_a_graph(home, call.node, wrapped, steps - 1) for home, call in calls)


def _uses(code: Code, scope: ast.AST, wrapped: list[tuple[Code, ast.Call]]) -> Iterator[ast.AST]:
    """Where, in one function, the Variables are read, or a function that reads them is called."""
    reading = {(home, node) for home, call in wrapped for node in _reads(home, call)}
    functions = {home.scope(node) for home, node in reading}
    yield from (node for home, node in reading if home.scope(node) is scope)
    for node in ast.walk(scope):
        if (
            isinstance(node, ast.Call)
            and code.scope(node) is scope
            and functions & code.project.functions_reached(node)
        ):
            yield node


def _reads(code: Code, wrapping: ast.Call) -> list[ast.expr]:
    kept = next(iter(getattr(code.parent(wrapping), "targets", ())), None)
    if kept is None or assigned_value(code, kept) is None or (place := place_of(code, kept)) is None:
        return [wrapping]
    if isinstance(kept, ast.Name):
        return [*reads(code, kept)]
    named = code.source.named(ast.Attribute, place[1])
    return [node for node in named if isinstance(node.ctx, ast.Load) and place_of(code, node) == place]
