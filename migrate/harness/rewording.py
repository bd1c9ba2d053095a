"""Words that a port added to its messages or took out of them. They are not results."""

import ast
import re
from collections.abc import Iterator

_MESSAGE_CALLS = frozenset({"print", "write", "debug", "info", "warning", "error"})


def reworded(before: ast.Module | None, after: ast.Module | None) -> set[str]:
    return _message_words(before) ^ _message_words(after)


def _message_words(tree: ast.Module | None) -> set[str]:
    calls = [node for node in (ast.walk(tree) if tree else ()) if isinstance(node, ast.Call)]
    messages = [c for c in calls if getattr(c.func, "id", getattr(c.func, "attr", "")) in _MESSAGE_CALLS]
    texts = [text for call in messages for argument in call.args for text in _fixed_text(argument)]
    return set(re.findall(r"[^\W\d]\w*", re.sub(r"%[-+ #\d.]*\w|\{[^{}]*\}", " ", " ".join(texts))))


def _fixed_text(node: ast.expr) -> Iterator[str]:
    """Only text that is printed whatever the values are: in `"yes" if x else "no"` the words are a result."""
    match node:
        case ast.Constant(value=str(text)):
            yield text
        case ast.JoinedStr(values=parts):
            for part in parts:
                yield from _fixed_text(part)
        case ast.BinOp(op=ast.Mod(), left=template) | ast.Call(func=ast.Attribute(attr="format", value=template)):
            yield from _fixed_text(template)
