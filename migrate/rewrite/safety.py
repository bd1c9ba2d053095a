"""Checks on the engine's own output, made once for all codemods."""

import re
import warnings
from collections import Counter

from migrate.sources.source import Source, Unreadable

FROM_A_HASH = re.compile(r"#[^\r\n]*")


class Unsafe(Exception):
    """The rewritten file is worse than the original, which is therefore kept."""


def checked(before: Source, text: str) -> Source:
    """The rewritten file, parsed."""
    try:
        after = before.with_text(text)
    except Unreadable as error:
        raise Unsafe(f"the rewritten file would not parse ({error})") from None
    if (problem := _compile_error(after)) and not _compile_error(before):
        raise Unsafe(f"the rewritten file would not compile ({problem})")
    if lost := _lost_comments(before, after):
        raise Unsafe(f"a comment would be lost ({next(iter(lost))})")
    try:
        after.origin.encode(text)
    except (SyntaxError, UnicodeError) as error:
        raise Unsafe(f"the rewritten code would not fit back into the file ({error})") from None
    return after


def _lost_comments(before: Source, after: Source) -> Counter[str]:
    # Tokenizing is slow, and is needed only if some line's text from its first `#` on has changed.
    if not Counter(FROM_A_HASH.findall(before.text)) - Counter(FROM_A_HASH.findall(after.text)):
        return Counter()
    return Counter(before.comments.values()) - Counter(after.comments.values())


def _compile_error(source: Source) -> str | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            compile(source.tree, str(source.path), "exec", dont_inherit=True)
        except SyntaxError as error:
            return error.msg
    return None
