"""Remove what edits have left with nothing to do, such as `x = x` and a branch between two equal blocks."""

import ast
from collections.abc import Iterator, Sequence

from migrate.rewrite.draft import Draft
from migrate.rewrite.editor import Editor
from migrate.rewrite.edits import Edit
from migrate.rewrite.usage import is_pure, same
from migrate.sources.source import Source


def idle_statements(draft: Draft, editor: Editor) -> Iterator[tuple[ast.stmt, list[Edit]]]:
    """Each with the edits that remove it. The author's own stay."""
    source = draft.now
    idle: set[ast.AST] = {
        node
        for node in source.all(ast.Assign)
        if _assigns_itself(node) and not isinstance(source.parents[node], ast.ClassDef) and _is_edited(draft, node)
    }
    for branch in reversed(source.all(ast.If)):
        if branch.body[0] in idle and idle.issuperset([*branch.body, *branch.orelse]) and _can_go(source, branch):
            idle.add(branch)
    for node in source.all(ast.If):
        if node not in idle and _is_edited_to_equal_blocks(draft, node) and idle.isdisjoint(ast.walk(node)):
            if not _is_elif(source, node) and (edits := editor.unnest(node)):
                yield node.orelse[0], edits
    for statement in sorted(idle, key=lambda node: source.span(node).start):
        if isinstance(statement, ast.stmt) and source.parents[statement] not in idle:
            above = source.parents[statement]
            removal = editor.delete_else(above) if isinstance(above, ast.If) and above.orelse == [statement] else None
            if removal or not _is_elif(source, statement):
                yield statement, [removal or editor.delete(statement)]


def _assigns_itself(node: ast.Assign) -> bool:
    match node:
        case ast.Assign([ast.Name(target)], ast.Name(value)):
            return target == value
        case ast.Assign([ast.Attribute(ast.Name("self")) as attribute], value):
            return same(attribute, value)
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            return _are_the_same_names(targets, values)
        case ast.Assign([ast.Tuple(targets)], ast.ListComp(ast.Name(item), [loop])) if not loop.ifs:
            is_plain = getattr(loop.target, "id", None) == item and isinstance(loop.iter, ast.List | ast.Tuple)
            return is_plain and _are_the_same_names(targets, getattr(loop.iter, "elts", []))
    return False


def _are_the_same_names(targets: Sequence[ast.expr], values: Sequence[ast.expr]) -> bool:
    names = [getattr(target, "id", None) for target in targets]
    return None not in names and names == [getattr(value, "id", None) for value in values]


def _is_edited(draft: Draft, node: ast.stmt) -> bool:
    return draft.now.line(node.lineno).strip() != draft.original.line(draft.place(node)[0]).strip()


def _is_edited_to_equal_blocks(draft: Draft, node: ast.If) -> bool:
    if len(node.body) != len(node.orelse) or len(node.body) != 1 or not same(node.body[0], node.orelse[0]):
        return False
    return _can_go(draft.now, node) and any(_is_edited(draft, each) for each in (*node.body, *node.orelse))


def _can_go(source: Source, branch: ast.If) -> bool:
    test = branch.test.operand if isinstance(branch.test, ast.UnaryOp) else branch.test
    is_type_test = isinstance(test, ast.Call) and getattr(test.func, "id", "") == "isinstance"
    has_comment = "#" in source.read_span(source.span(branch))
    return (is_pure(test) or (is_type_test and all(map(is_pure, getattr(test, "args", []))))) and not has_comment


def _is_elif(source: Source, node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and source.read_span(source.span(node)).startswith("elif")
