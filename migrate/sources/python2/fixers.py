"""Turn Python 2's syntax into Python 3's with fissix. What depends on types is left to the codemods."""

import io
import re
from functools import cache
from typing import Any

from fissix.pgen2 import driver, parse, pgen, token, tokenize

# fissix would keep its grammar in the user's cache folder, and fail where that cannot be written.
driver.load_grammar = lambda path, *arguments, **options: pgen.generate_grammar(path)

from fissix import pygram, refactor  # noqa: E402
from fissix.fixes import fix_print  # noqa: E402

# Each of these matches only what Python 3 cannot parse. Others, such as `sorted`, damage calls on tensors.
CHOSEN = ("except", "exec", "ne", "numliterals", "paren", "raise", "repr", "tuple_params")
TAB = 8


class _Print(fix_print.FixPrint):  # type: ignore[misc]
    def transform(self, node: Any, results: Any) -> Any:
        """`print(a, b)` showed a tuple in Python 2, which nobody meant; it stays a plain call."""
        operands = [] if results.get("bare") else node.children[1:]
        if len(operands) == 1 and operands[0].type == pygram.python_symbols.atom:
            if operands[0].children[0].value == "(":
                return None
        return super().transform(node, results)


class _Tool(refactor.RefactoringTool):  # type: ignore[misc]
    def get_fixers(self) -> Any:
        pre_order, post_order = super().get_fixers()
        return pre_order, [*post_order, _Print(self.options, self.fixer_log)]


@cache
def _tool() -> _Tool:
    return _Tool([f"fissix.fixes.fix_{name}" for name in CHOSEN])


def fixed(text: str) -> str | None:
    """None if fissix cannot parse it."""
    try:
        tree = _tool().refactor_string(text + "\n", "<python 2>")
    except (parse.ParseError, tokenize.TokenError, SyntaxError, RecursionError):
        return None
    for leaf in tree.leaves():
        if leaf.type == token.STRING:
            leaf.value = _string(leaf.value, "unicode_literals" in tree.future_features)
        elif leaf.type == token.NUMBER and re.fullmatch("0+[1-7][0-7]*", leaf.value):  # what is left of 0755L
            leaf.value = "0o" + leaf.value[1:]
    return str(tree).removesuffix("\n")


def _string(literal: str, unicode_literals: bool) -> str:
    prefix = literal[: len(literal) - len(literal.lstrip("uUrRbBfF"))].lower()
    if prefix == "ur":  # raw, except for \u
        if not re.search(r"\\[uU]", literal):
            return literal[1:]
        return re.sub(r"\\([\s\S])", _unraw, literal[2:])
    if not prefix and not unicode_literals:  # these were not escapes in a plain string, as in "C:\Users"
        return re.sub(r"\\(\\)|\\([uUN])", lambda found: found[0] if found[1] else "\\" + found[0], literal)
    return literal


def _unraw(escape: re.Match[str]) -> str:
    return escape[0] if escape[1] in "uU" else "\\\\" + (escape[1] if escape[1] not in "\\'\"\n" else escape[0])


def with_tabs_expanded(text: str) -> str:
    """Indentation as Python 2 counted it. Lines that begin inside a string stay."""
    tokens = tokenize.generate_tokens(io.StringIO(text + "\n").readline)
    inside = {row for kind, _, start, end, _ in tokens if kind == token.STRING for row in range(start[0], end[0])}
    lines = enumerate(text.split("\n"))
    return "\n".join(
        line if row in inside else re.sub(r"^[ \t]+", lambda margin: margin[0].expandtabs(TAB), line)
        for row, line in lines
    )
