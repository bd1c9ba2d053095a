"""Run the native rules over one file, and decide which of their proposals stand."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from migrate.native.code import NativeCode
from migrate.native.nodes import Node
from migrate.native.rule import NativeRule
from migrate.native.source import NativeSource
from migrate.rewrite.edits import Edit
from migrate.rewrite.rule import Answer, Proposal, review

IGNORE_COMMENT = re.compile(r"torch-migrate:\s*ignore\b(?:\s*\[([^\]]*)\])?")
VERSION_TEST = re.compile(r"TORCH_VERSION|TORCH_M(AJ|IN)OR|\b(TORCH|AT)_CHECK\b")
STATEMENTS = ("expression_statement", "return_statement", "declaration", "field_declaration", "preproc_include")

Question = tuple[Callable[[NativeCode, Any], Answer], object, Node]


def proposals(code: NativeCode, rules: Sequence[NativeRule]) -> Iterator[tuple[NativeRule, Proposal]]:
    for rule in rules:
        for handler, subject, node in _questions(code, rule):
            try:
                answer = handler(code, subject)
            except MemoryError:
                raise
            except Exception as error:
                answer = review(node, f"torch-migrate failed here, so this was not checked ({error!r})")
            for proposal in [answer] if isinstance(answer, Proposal) else answer or ():
                assert isinstance(proposal.node, Node)
                if not _is_for_another_torch(proposal.node) and not _is_ignored(code.source, rule, proposal.node):
                    yield rule, _keeping_comments(code.source, proposal)


def _questions(code: NativeCode, rule: NativeRule) -> Iterator[Question]:
    source = code.source
    for types, on_node in rule.syntax_handlers:
        yield from ((on_node, node, node) for node in source.of_type(*types))
    for pattern, on_name in rule.name_handlers:
        for name in filter(re.compile(pattern).fullmatch, source.mentions):
            yield from ((on_name, node, node) for node in source.mentions[name])
    for pattern, on_call in rule.native_call_handlers:
        matches = re.compile(pattern).fullmatch
        yield from ((on_call, call, node) for node, call in code.calls.items() if matches(call.name))


def _is_for_another_torch(node: Node) -> bool:
    """Under `#if 0`, or in a branch with which the author already tells versions of torch apart."""
    for above in node.ancestors():
        if above.type in ("preproc_if", "preproc_ifdef", "preproc_elif") and above.parts:
            condition, otherwise = above.parts[0].text, above.field("alternative")
            if VERSION_TEST.search(condition) or (condition == "0" and not (otherwise and otherwise.contains(node))):
                return True
    return False


def _is_ignored(source: NativeSource, rule: NativeRule, node: Node) -> bool:
    """The comment counts on any line of the statement, but not from inside a block within it."""
    if "torch-migrate:" not in source.text:
        return False
    nearest = next((n for n in (node, *node.ancestors()) if n.type in (*STATEMENTS, "compound_statement")), node)
    statement = nearest if nearest.type in STATEMENTS else node
    block = next((n for n in statement.walk() if n.type == "compound_statement" and n.start > node.start), None)
    first, last = (source.position(at)[0] for at in (statement.start, block.start if block else statement.end - 1))
    for comment in source.of_type("comment"):
        found = IGNORE_COMMENT.search(comment.text) if first <= source.position(comment.start)[0] <= last else None
        if found and (found[1] is None or rule.name in re.split(r"[,\s]+", found[1])):
            return True
    return False


def _keeping_comments(source: NativeSource, proposal: Proposal) -> Proposal:
    if any(_drops_a_comment(source, edit) for edit in proposal.edits):
        return proposal.for_a_person("a comment stands in the way")
    return proposal


def _drops_a_comment(source: NativeSource, edit: Edit) -> bool:
    if b"/" not in source.data[edit.span.start : edit.span.end]:
        return False
    kept = [part for part in edit.parts if not isinstance(part, str)]
    inside = (node.start for node in source.of_type("comment") if edit.span.start <= node.start < edit.span.end)
    return any(not any(part.start <= at < part.end for part in kept) for at in inside)
