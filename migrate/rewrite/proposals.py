"""Run the rules over one file, and decide which of their proposals stand."""

import ast
import re
from collections.abc import Callable, Iterator

from migrate.rewrite.code import Code
from migrate.rewrite.dispatch import Dispatcher
from migrate.rewrite.editor import AlreadyMade, Misplaced
from migrate.rewrite.edits import Edit
from migrate.rewrite.rule import Answer, Proposal, Proposed, Rule, review
from migrate.sources import notebook

FAULT = "torch-migrate failed here"
INTERNAL = Rule("internal-error", "", "", "")
IGNORE_COMMENT = re.compile(r"#\s*torch-migrate:\s*ignore\b(?:\s*\[([^\]]*)\])?")


def proposals(code: Code, dispatcher: Dispatcher) -> Iterator[Proposed]:
    for statement, error in code.facts.faults.items():
        if statement in code.source.parents:
            yield Proposed(code.source, INTERNAL, review(statement, f"{FAULT}, so this was not checked ({error})"))
    for rule, interest, subject, node in dispatcher.questions(code):
        yield from ask(code, rule, interest.handler, subject, node)


def ask(code: Code, rule: Rule, handler: Callable[..., Answer], subject: object, node: ast.AST) -> Iterator[Proposed]:
    if answer := _answer(code, rule, handler, subject, node):
        for proposal in [answer] if isinstance(answer, Proposal) else answer:
            if not is_ignored(code, rule, proposal.node):
                yield Proposed(code.source, rule, _unless_frozen(_keeping_comments(proposal)))


def _answer(code: Code, rule: Rule, handler: Callable[..., Answer], subject: object, node: ast.AST) -> Answer:
    try:
        return handler(code, subject)
    except AlreadyMade:
        return None
    except Misplaced:
        return review(code.statement(node), f"{rule.summary}; this is inside an f-string that cannot be edited")
    except MemoryError:
        raise
    except Exception as error:
        if not code.source.tree.body:
            return None  # an empty file has nothing to check, and no place for a finding
        place = node if hasattr(node, "lineno") else code.source.nodes[1]
        return review(place, f"{FAULT}, so this was not checked ({error!r})")


def is_ignored(code: Code, rule: Rule, node: ast.AST) -> bool:
    if "torch-migrate:" not in code.source.text:
        return False
    statement = code.statement(node)
    body = getattr(statement, "body", None)
    last = max(statement.lineno, body[0].lineno - 1) if body else statement.end_lineno or 0
    for line in range(statement.lineno, last + 1):
        if found := IGNORE_COMMENT.search(code.source.comments.get(line, "")):
            if found[1] is None or rule.names.intersection(re.split(r"[,\s]+", found[1])):
                return True
    return False


def _keeping_comments(proposal: Proposal) -> Proposal:
    if any(map(_drops_a_comment, proposal.edits)):
        if not any("#" in part for edit in proposal.edits for part in edit.parts if isinstance(part, str)):
            return proposal.for_a_person("a comment stands in the way")
    return proposal


def _drops_a_comment(edit: Edit) -> bool:
    source, span = edit.source, edit.span
    if b"#" not in source.data[span.start : span.end]:
        return False
    for line, comment in source.comments.items():
        at = source.line_starts[line - 1] + len(source.line(line).encode()) - len(comment.encode())
        kept = any(not isinstance(part, str) and part.start <= at < part.end for part in edit.parts)
        if span.start <= at < span.end and not kept:
            return True
    return False


def _unless_frozen(proposal: Proposal) -> Proposal:
    """A notebook's magics stay as they are. Only their indentation may change."""
    for edit in proposal.edits:
        if edit.source.path.suffix == notebook.SUFFIX:
            line, column = edit.source.position(edit.span.start)
            text = edit.source.line(line)
            only_indents = edit.span.start == edit.span.end and not text[: column - 1].strip()
            if edit.source.origin.is_frozen(text) and not only_indents:
                return proposal.for_a_person("magics are never edited")
    return proposal
