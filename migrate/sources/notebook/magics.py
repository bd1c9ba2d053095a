"""Hide IPython's own syntax from Python's parser, and put it back."""

import re

from ..syntax import parse

MARK = "  # <IPython line {}>"
MARKED = re.compile(r"^([ \t]*).*  # <IPython line (\d+)>$", re.MULTILINE)
PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun")
_AUTOMAGICS = "cd|ls|pwd|cat|mkdir|rm|cp|mv|pip|conda|matplotlib|pylab|load_ext|autoreload|run|env"
_MAGIC = re.compile(
    rf"[%!?]|(?P<targets>[\w.,\[\]() ]+=\s*)(?:!|%[a-zA-Z])|[\w.*]+\?\??\s*$|(?:{_AUTOMAGICS}) +(?!(?:if|in|is|and|or)\b)[\w~/]"
)
_TIMED = re.compile(r"%(?:time|timeit|prun)(?: +-[nr] *\d+| +-[a-z]\b)* +(.*)")
_LEXEME = re.compile(
    r"""\#[^\n]*|'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*"|\\\n|[][(){}\n]""",
    re.DOTALL,
)


def hide(code: str) -> tuple[str, list[str]]:
    """`code` with a marked stand-in for each magic or shell line, and those lines."""
    pieces: list[str] = []
    hidden: list[str] = []
    at = 0
    while at < len(code):
        line = re.compile(r"([ \t]*)((?:\\\n|[^\n])*)").match(code, at)
        assert line
        if magic := _MAGIC.match(line[2]):
            stand_in = _timed_statement(line[2]) or f"{magic['targets'] or ''}..."
            pieces.append(line[1] + stand_in + MARK.format(len(hidden)))
            hidden.append(line[2])
            end = line.end()
        else:
            end = _end_of_statement(code, at)
            pieces.append(code[at:end])
        pieces.append(code[end : end + 1])
        at = end + 1
    return "".join(pieces), hidden


def restore(code: str, hidden: list[str]) -> str:
    return MARKED.sub(lambda line: line[1] + hidden[int(line[2])], code)


def _timed_statement(line: str) -> str | None:
    """What `%time` runs is kept in view: later cells use what it assigns."""
    timed = _TIMED.fullmatch(line)
    try:
        return timed[1] if timed and parse(timed[1], "<cell>").body else None
    except (SyntaxError, ValueError):
        return None


def _end_of_statement(code: str, start: int) -> int:
    """A line inside brackets or a string is no magic, even if it begins with `%`."""
    depth = 0
    for lexeme in _LEXEME.finditer(code, start):
        depth += (lexeme[0] in "([{") - (lexeme[0] in ")]}")
        if lexeme[0] == "\n" and depth <= 0:
            return lexeme.start()
    return len(code)
