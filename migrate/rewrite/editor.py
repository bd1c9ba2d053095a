"""Make edits from `ast` nodes, with the parentheses that they need and no others."""

import ast
import re
import string
import tokenize
from collections.abc import Sequence
from functools import cached_property

from migrate.rewrite.edits import Edit
from migrate.rewrite.style import Style
from migrate.sources.source import Source, Span

IMPORT_TORCH = "import torch"
ATOMS = (
    ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List, ast.Dict, ast.Set, ast.ListComp, ast.SetComp,
    ast.DictComp, ast.JoinedStr,
)  # fmt: skip

REPEATABLE = ("squeeze", "unsqueeze", "view", "reshape")

Slot = ast.AST | Span | str


class Misplaced(Exception):
    """Python gives no true position for this node, as inside some f-strings before 3.12."""


class AlreadyMade(Exception):
    """The edit is already there. Checked here, once, so that no rule can add the same thing on every pass."""


def _without_comments(between_nodes: bytes) -> bytes:
    return re.sub(rb"#[^\r\n]*", lambda comment: b" " * len(comment[0]), between_nodes)


class Editor:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.style = Style(source)

    def replace(self, node: ast.AST, template: str, *, loose: bool = False, helper: str = "", **slots: Slot) -> Edit:
        """Put `template` in the place of `node`.

        `{torch}` is the file's name for torch, and any other `{field}` is one of `slots`. Say `loose`
        if the new expression binds less tightly than a call. `helper` is a definition that it uses.
        """
        if loose and not self._takes_any_expression(node):
            template = f"({template})"
        return self._edit(self._span(node), node, template, helper, slots)

    def append(self, node: ast.AST, suffix: str, **slots: Slot) -> Edit:
        """Add a method call or a subscript after `node`."""
        if (method := re.match(r"\.(\w+)\(", suffix)) and method[1] not in REPEATABLE:
            if getattr(getattr(node, "func", None), "attr", None) == method[1]:
                raise AlreadyMade
        return self._edit(self._grouped(node), node, "{it}" + suffix, "", {**slots, "it": node})

    def wrap(self, node: ast.AST, template: str, helper: str = "", **slots: Slot) -> Edit:
        """Put a call around `node`, which is `{it}` in the template."""
        return self._edit(self._span(node), node, template, helper, {**slots, "it": node})

    def rename(self, node: ast.expr, name: str) -> Edit:
        """Give a function or method another last name."""
        if isinstance(node, ast.Attribute):
            end = self._span(node).end
            return Edit(self.source, Span(end - len(node.attr.encode()), end), (name,))
        return self.replace(node, name)

    def rename_function(self, func: ast.expr, dotted: str) -> Edit:
        """Call another function of the same module of torch, however the old one was imported."""
        if isinstance(func, ast.Attribute):
            return self.rename(func, dotted.rpartition(".")[2])
        return self.replace(func, dotted.replace("torch", "{torch}", 1))

    def operator(self, left: ast.AST, right: ast.AST, symbol: str) -> Edit:
        """Change the operator between two operands."""
        start, end = self._span(left).end, self._span(right).start
        found = re.search(rb"[-+*/%=<>!]+", _without_comments(self.source.data[start:end]))
        assert found
        return Edit(self.source, Span(start + found.start(), start + found.end()), (symbol,))

    def rename_keyword(self, keyword: ast.keyword, name: str | None) -> Edit:
        """With None, the argument is passed by position."""
        start = self._span(keyword).start
        if name is None:
            return Edit(self.source, Span(start, self._grouped(keyword.value).start), ())
        return Edit(self.source, Span(start, start + len((keyword.arg or "").encode())), (name,))

    def name_argument(self, argument: ast.expr, name: str) -> Edit:
        start = self._grouped(argument).start
        return Edit(self.source, Span(start, start), (f"{name}=",))

    def add_argument(self, call: ast.Call, template: str, **slots: Slot) -> Edit:
        arguments = self.arguments(call)
        close = self._span(call).end - 1
        if not arguments:
            return self._edit(Span(close, close), call, template, "", slots)
        end = self._span(arguments[-1]).end
        end += _without_comments(self.source.data[end:close]).rfind(b")") + 1
        return self._edit(Span(end, end), call, ", " + template, "", slots)

    def remove_argument(self, call: ast.Call, argument: ast.expr | ast.keyword) -> Edit:
        arguments = self.arguments(call)
        position, span = arguments.index(argument), self._grouped(argument)
        if position:
            start = self._grouped(arguments[position - 1]).end
            if b"#" not in self.source.data[start : span.start]:
                return Edit(self.source, Span(start, span.end), ())
        comma = re.compile(rb"[ \t]*,[ \t]*").match(self.source.data, span.end)
        return Edit(self.source, Span(span.start, comma.end() if comma else span.end), ())

    def insert_after(self, statement: ast.stmt, template: str, comment: str = "") -> Edit:
        margin, end = self.style.margin(statement), self._span(statement).end
        line_end = self._line_end(statement)
        if margin is None or self.source.data[end:line_end].lstrip().startswith(b";"):
            return self._edit(Span(end, end), statement, "; " + template, "", {})
        line = self.style.newline + margin + template + (f"  # {comment}" if comment else "")
        return self._edit(Span(line_end, line_end), statement, line, "", {})

    def insert_before(self, statement: ast.stmt, line: str) -> Edit | None:
        """None if the statement does not begin its line."""
        margin, top = self.style.margin(statement), self.source.line_starts[statement.lineno - 1]
        return None if margin is None else Edit(self.source, Span(top, top), (margin + line + self.style.newline,))

    def delete(self, statement: ast.stmt) -> Edit:
        """Remove a statement. Its comment stays, and so does a `pass` where one is needed."""
        span, starts = self._span(statement), self.source.line_starts
        rest = self.source.data[span.end : self._line_end(statement)]
        if len(self.block_of(statement)) == 1 or self.style.margin(statement) is None or rest.lstrip().startswith(b";"):
            return Edit(self.source, span, ("pass",))
        if rest.strip():
            return Edit(self.source, Span(span.start, span.end + len(rest) - len(rest.lstrip())), ())
        return Edit(self.source, Span(starts[statement.lineno - 1], starts[statement.end_lineno or 0]), ())

    def nest(self, statements: Sequence[ast.stmt], header: str, **slots: Slot) -> list[Edit] | None:
        """Put consecutive statements under a `with` header; None if they share a line with others."""
        first, last = statements[0], statements[-1]
        cells = self.source.origin.cell_starts(self.source.text)
        if next_cell := next((line for line in cells if first.lineno < line < last.lineno), None):
            here = self.nest([statement for statement in statements if statement.lineno < next_cell], header, **slots)
            rest = self.nest([statement for statement in statements if statement.lineno > next_cell], header, **slots)
            return here + rest if here and rest else None
        margin, starts = self.style.margin(first), self.source.line_starts
        following = self.source.data[self._span(last).end : self._line_end(last)]
        if margin is None or following.lstrip().startswith(b";"):
            return None
        top = starts[first.lineno - 1]
        edits = [self._edit(Span(top, top), first, margin + header + self.style.newline, "", slots)]
        for line in range(first.lineno, (last.end_lineno or 0) + 1):
            text = self.source.line(line)
            if text.strip() and line not in self._string_lines:
                at = starts[line - 1] + (len(margin) if text.startswith(margin) else 0)
                edits.append(Edit(self.source, Span(at, at), (self.style.indent,)))
        return edits

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        fields = ast.iter_fields(self.source.parents[statement])
        return next(block for _, block in fields if isinstance(block, list) and statement in block)

    @cached_property
    def _string_lines(self) -> set[int]:
        """Lines that begin inside a string, where indentation would change its value."""
        strings = (token for token in self.source.tokens if token.type not in (tokenize.NEWLINE, tokenize.NL))
        return {line for token in strings for line in range(token.start[0] + 1, token.end[0] + 1)}

    def _line_end(self, statement: ast.stmt) -> int:
        line = statement.end_lineno or statement.lineno
        return self.source.line_starts[line - 1] + len(self.source.line(line).encode())

    def arguments(self, call: ast.Call) -> list[ast.expr | ast.keyword]:
        return sorted([*call.args, *call.keywords], key=lambda node: (node.lineno, node.col_offset))

    def _f_string_around(self, node: ast.AST) -> ast.AST | None:
        while isinstance(node, ast.expr | ast.keyword | ast.comprehension):
            node = self.source.parents[node]
            if isinstance(node, ast.JoinedStr):
                return node
        return None

    def _span(self, node: ast.AST) -> Span:
        span = self.source.span(node)
        if isinstance(node, ast.expr) and self._f_string_around(node):
            try:
                same = ast.dump(ast.parse(f"({self.source.read_span(span)})", mode="eval").body) == ast.dump(node)
            except (SyntaxError, ValueError):
                same = False
            if not same:
                raise Misplaced
        return span

    def _grouped(self, node: ast.AST) -> Span:
        """The node's span, with the parentheses that only group it."""
        span, data, parent = self._span(node), self.source.data, self.source.parents[node]
        limit = self.source.span(parent).end - 1 if isinstance(parent, ast.Call) else len(data)
        while True:
            start, end = span.start - 1, span.end
            while start > 0 and data[start : start + 1].isspace():
                start -= 1
            while data[end : end + 1].isspace():
                end += 1
            if start < 0 or end >= limit or (data[start], data[end]) != tuple(b"()"):
                return span
            span = Span(start, end + 1)

    def _takes_any_expression(self, node: ast.AST) -> bool:
        parent = self.source.parents[node]
        return (
            self._grouped(node) != self._span(node)
            or isinstance(parent, ast.stmt | ast.keyword | ast.BoolOp | ast.Tuple | ast.List)
            or (isinstance(parent, ast.Call) and node is not parent.func)
            or (isinstance(parent, ast.Subscript) and node is parent.slice)
        )

    def _edit(self, span: Span, at: ast.AST, template: str, helper: str, slots: dict[str, Slot]) -> Edit:
        quote = self.style.quote
        if f_string := self._f_string_around(at):
            quote = "'" if self.source.read_span(self.source.span(f_string)).endswith('"') else '"'
        needs = [IMPORT_TORCH] if "{torch}" in template + helper and self.style.torch is None else []
        needs += [helper.replace("{torch}", self.style.torch or "torch")] if helper else []
        slots = {"torch": self.style.torch or "torch", **slots}
        pieces = list(string.Formatter().parse(template))
        parts: list[str | Span] = []
        for position, (literal, field, _, _) in enumerate(pieces):
            parts.append(literal.replace("'", quote))
            if field:
                after = pieces[position + 1][0] if position + 1 < len(pieces) else ""
                free = re.search(r"(^|[(\[,]|\w=| = )\s*$", literal) and re.match(r"[)\],]|$", after)
                parts += self._fill(slots[field], tight=not free)
        return Edit(self.source, span, tuple(part for part in parts if part != ""), tuple(needs))

    def _fill(self, slot: Slot, tight: bool) -> list[str | Span]:
        if not isinstance(slot, ast.AST):
            return [slot]
        span = self._span(slot)
        if not tight and not isinstance(slot, ast.Tuple):
            return [span]
        if (grouped := self._grouped(slot)) != span:
            return [grouped]
        is_atom = isinstance(slot, ATOMS) or (isinstance(slot, ast.Constant) and slot.value is not None)
        in_own_parentheses = isinstance(slot, ast.Tuple) and span.start < self._span(slot.elts[0]).start
        return [span] if is_atom or in_own_parentheses else ["(", span, ")"]
