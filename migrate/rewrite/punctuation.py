"""Find what lies between the nodes of a tree: parentheses, commas, semicolons and the ends of lines."""

import ast
import re

from migrate.sources.python2.conversion import parses
from migrate.sources.source import Source, Span

# Only for text between nodes, where no string can hold a `#`.
_GAP = re.compile(rb"(?:[\s\\]|#[^\r\n]*)*")
_GAP_IN_LINE = re.compile(rb"(?:[ \t\f]|\\(?:\r\n|\r|\n))*")
_REST_OF_LINE = re.compile(rb"[^\r\n]*")


def _skip(pattern: re.Pattern[bytes], source: Source, offset: int) -> int:
    found = pattern.match(source.data, offset)
    return found.end() if found else offset


def next_mark(source: Source, offset: int) -> int:
    """The offset of the first thing from `offset` on that is neither space nor a comment."""
    return _skip(_GAP, source, offset)


def previous_mark(source: Source, offset: int) -> int:
    """The offset of the last byte before `offset` that is neither space nor a comment; -1 if there is none."""
    while (offset := offset - 1) >= 0 and source.data[offset] in b" \t\f\\\r\n":
        if source.data[offset] in b"\r\n":
            line = source.position(offset)[0]
            offset = line_end(source, line) - len(source.comments.get(line, "").encode())
    return offset


def line_end(source: Source, line: int) -> int:
    return _skip(_REST_OF_LINE, source, source.line_starts[line - 1])


def with_parentheses(source: Source, node: ast.AST, span: Span) -> Span:
    """`span`, which is the node's, with the parentheses that only group it."""
    parent, data = source.parents[node], source.data
    limit = source.span(parent).end - 1 if isinstance(parent, ast.Call) else len(data)
    while (end := next_mark(source, span.end)) < limit and data[end] == ord(")"):
        if data[start := previous_mark(source, span.start)] != ord("("):
            break
        span = Span(start, end + 1)
    return span


def shares_parentheses(source: Source, node: ast.AST) -> bool:
    """In `f(x for x in y)`, the span of the argument includes the parentheses of the call."""
    parent = source.parents[node]
    is_argument = isinstance(node, ast.GeneratorExp) and isinstance(parent, ast.Call)
    return is_argument and source.span(node).end == source.span(parent).end


def needs_enclosing(text: str) -> bool:
    """Whether an expression goes over several lines only by leave of brackets around it."""
    return ("\n" in text or "\r" in text) and not parses(f"if {text}: pass")


def first_line(source: Source, statement: ast.stmt) -> int:
    """That of its first decorator, if it has any."""
    for decorator in getattr(statement, "decorator_list", [])[:1]:
        start = with_parentheses(source, decorator, source.span(decorator)).start
        return source.position(previous_mark(source, start))[0]
    return statement.lineno


def is_continued(source: Source, line: int) -> bool:
    """Whether a line ends in a backslash that joins the next to it."""
    return line > 0 and source.line(line).endswith("\\") and line not in source.comments


def end_of_last_line(source: Source, statement: ast.stmt) -> int | None:
    """Where a new line can follow a statement; None if another statement follows on the same line."""
    at = _skip(_GAP_IN_LINE, source, source.span(statement).end)
    if source.data[at : at + 1] == b";":
        at = _skip(_GAP_IN_LINE, source, at + 1)
    return _skip(_REST_OF_LINE, source, at) if source.data[at : at + 1] in b"#\r\n" else None
