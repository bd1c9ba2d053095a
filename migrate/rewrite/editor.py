"""Make edits from `ast` nodes, with the parentheses that they need and no others."""

import ast
import dataclasses
import re
import string
from collections.abc import Sequence
from functools import cache

from migrate.rewrite import punctuation
from migrate.rewrite.edits import Edit
from migrate.rewrite.precedence import Binding, binding_needed, binding_of
from migrate.rewrite.style import Style
from migrate.sources.source import Source, Span

IMPORT_TORCH = "import torch"
BUILTIN = re.compile(r"(?<![\w.{])(?:bool|float|int|isinstance|iter|list|map|next)(?=[({,)])")
REPEATABLE = ("squeeze", "unsqueeze", "view", "reshape")

Slot = ast.AST | Span | str


class Misplaced(Exception):
    """Python gives no true position for this node, as inside some f-strings before 3.12."""


class AlreadyMade(Exception):
    """The edit is already there. Checked here, once, so that no rule can add the same thing on every pass."""


@cache
def _expression(template: str) -> ast.expr | None:
    """The template with a name for each field; None if it is no expression."""
    named = "".join(text + (f" {field} " if field else "") for text, field, _, _ in string.Formatter().parse(template))
    try:
        return ast.parse(named.strip(), mode="eval").body
    except SyntaxError:
        return None


class Editor:
    """In a template, `{torch}` is the file's name for torch, and any other `{field}` is one of `slots`.

    `helper` is a definition that the template uses.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.style = Style(source)
        # Edits of one pass are made together, so each must allow for those that were proposed before it.
        self._loosened: set[ast.AST] = set()  # replaced by something that needs parentheses in a tight place
        self._held_tight: set[ast.AST] = set()  # put in a tight place without parentheses
        self._appended_to: set[ast.AST] = set()  # edited together with their parentheses
        self._moved_bare: set[ast.AST] = set()  # moved without them
        self._deleted: set[ast.stmt] = set()
        self.new_names: set[str] = set()  # of the variables that edits define at the top of the file

    def replace(self, node: ast.AST, template: str, helper: str = "", **slots: Slot) -> Edit:
        """Put `template` in the place of `node`."""
        binding = self._binding(template, slots) if isinstance(node, ast.expr) else Binding.ATOM
        if punctuation.shares_parentheses(self.source, node) or not self._fits(binding, node):
            template, binding = f"({template})", Binding.ATOM
        edit = self._edit(self._span(node), node, template, helper, slots)
        if binding < binding_of(node):
            self._loosened.add(node)
        return edit

    def append(self, node: ast.AST, suffix: str, **slots: Slot) -> Edit:
        """Add a method call or a subscript after `node`."""
        if (method := re.match(r"\.(\w+)\(", suffix)) and method[1] not in REPEATABLE:
            if getattr(getattr(node, "func", None), "attr", None) == method[1]:
                raise AlreadyMade
        template = "({it}" + suffix + ")" if punctuation.shares_parentheses(self.source, node) else "{it}" + suffix
        if node in self._moved_bare:
            return self.wrap(node, "{it}" + suffix, **slots)  # type: ignore[arg-type]
        self._appended_to.add(node)
        return self._edit(self._grouped(node), node, template, "", {**slots, "it": node})

    def wrap(self, node: ast.AST, template: str, helper: str = "", **slots: Slot) -> Edit:
        """Put something around `node`, which is `{it}` in the template."""
        return self.replace(node, template, helper, **slots, it=node)

    def assign_to(self, target: ast.expr, statement: ast.AST) -> Edit:
        """Keep the value of an expression statement."""
        return self.replace(statement, "{target} = {value}", target=target, value=self._span(statement))

    def rename(self, node: ast.expr, name: str) -> Edit:
        """Give a function or method another last name."""
        if isinstance(node, ast.Attribute):
            end = self._span(node).end
            return Edit(self.source, Span(end - len(node.attr.encode()), end), (name,))
        return self.replace(node, name)

    def remove_attribute(self, node: ast.Attribute) -> Edit:
        """Leave its owner."""
        return Edit(self.source, Span(self._grouped(node.value).end, self._span(node).end), ())

    def decorate(self, function: ast.FunctionDef, template: str) -> Edit | None:
        """Below its other decorators. None if it does not begin its line."""
        margin, top = self.style.margin(function), self.source.line_starts[function.lineno - 1]
        if margin is None or self._comes_before_torch(function):
            return None
        return self._edit(Span(top, top), function, f"{margin}@{template}{self.style.newline}", "", {})

    def rename_function(self, func: ast.expr, dotted: str) -> Edit:
        """Call another function of the same module of torch, however the old one was imported."""
        owner = func
        while isinstance(owner, ast.Attribute):
            owner = owner.value
        # `self.norm` can hold a class of torch's, and has no other.
        if owner is not func and isinstance(owner, ast.Name) and not self.style.is_variable(owner.id):
            return self.rename(func, dotted.rpartition(".")[2])
        return self.replace(func, dotted.replace("torch", "{torch}", 1))

    def operator(self, left: ast.AST, right: ast.AST, symbol: str) -> Edit:
        """Change the operator between two operands."""
        start = punctuation.next_mark(self.source, self._grouped(left).end)
        end = punctuation.previous_mark(self.source, self._grouped(right).start) + 1
        return Edit(self.source, Span(start, end), (symbol,))

    def rename_keyword(self, keyword: ast.keyword, name: str | None) -> Edit:
        """With None, the argument is passed by position."""
        start = self._span(keyword).start
        if name is None:
            return Edit(self.source, Span(start, self._grouped(keyword.value).start), ())
        return Edit(self.source, Span(start, start + len((keyword.arg or "").encode())), (name,))

    def name_arguments(self, arguments: Sequence[ast.expr], names: Sequence[str]) -> list[Edit]:
        """Pass by name what was passed by position."""
        starts = (self._grouped(argument).start for argument in arguments)
        return [Edit(self.source, Span(at, at), (f"{name}=",)) for at, name in zip(starts, names, strict=False)]

    def add_positional(self, call: ast.Call, template: str) -> Edit:
        """Add an argument after the last that is passed by position."""
        end = self._grouped(call.args[-1]).end
        return self._edit(Span(end, end), call, ", " + template, "", {})

    def add_argument(self, call: ast.Call, template: str, **slots: Slot) -> Edit:
        arguments = self.arguments(call)
        close = self._span(call).end - 1
        if not arguments:
            # It replaces the parenthesis, so a second argument clashes with it and waits for the next pass.
            return self._edit(Span(close, close + 1), call, template + ")", "", slots)
        if punctuation.shares_parentheses(self.source, arguments[0]):
            alone = self._span(arguments[0])
            inside = Span(alone.start + 1, alone.end - 1)
            return self._edit(alone, call, f"(({{inside}}), {template})", "", {**slots, "inside": inside})
        end = self._grouped(arguments[-1]).end
        return self._edit(Span(end, end), call, ", " + template, "", slots)

    def add_first_argument(self, call: ast.Call, text: str) -> Edit:
        arguments = self.arguments(call)
        at = self._grouped(arguments[0]).start if arguments else self._span(call).end - 1
        return Edit(self.source, Span(at, at), (text + ", " * bool(arguments),))

    def remove_argument(self, call: ast.Call, argument: ast.expr | ast.keyword) -> Edit:
        """It takes one comma with it. Comments beside it stay."""
        arguments, span, data = self.arguments(call), self._grouped(argument), self.source.data
        if position := arguments.index(argument):
            start = self._grouped(arguments[position - 1]).end
            if b"#" not in data[start : span.start]:
                return Edit(self.source, Span(start, span.end), ())
        if comma := re.compile(rb"[ \t]*,[ \t]*").match(data, span.end):
            return Edit(self.source, Span(span.start, comma.end()), ())
        if position:
            before = punctuation.previous_mark(self.source, span.start)
            return Edit(self.source, Span(before, span.end), (Span(before + 1, span.start),))
        after = punctuation.next_mark(self.source, span.end)
        return Edit(self.source, Span(span.start, after + (data[after] == ord(","))), (Span(span.end, after),))

    def insert_after(
        self, statement: ast.stmt, template: str, comment: str = "", blank_line: bool = False, helper: str = ""
    ) -> Edit:
        margin, line_end = self.style.margin(statement), punctuation.end_of_last_line(self.source, statement)
        if margin is None or line_end is None:
            end = self._span(statement).end
            return self._edit(Span(end, end), statement, "; " + template, helper, {})
        line = self.style.newline * (1 + blank_line) + margin + template + (f"  # {comment}" if comment else "")
        return self._edit(Span(line_end, line_end), statement, line, helper, {})

    def insert_before(self, statement: ast.stmt, line: str) -> Edit | None:
        """None if the statement does not begin its line."""
        margin, top = self.style.margin(statement), self.source.line_starts[statement.lineno - 1]
        return None if margin is None else Edit(self.source, Span(top, top), (margin + line + self.style.newline,))

    def insert_line(self, statement: ast.stmt, template: str, is_below: bool = False, **slots: Slot) -> Edit | None:
        """Above a statement and the comments that lead to it, or below. None if it shares its line."""
        source, margin = self.source, self.style.margin(statement)
        line_end = punctuation.end_of_last_line(source, statement)
        if margin is None or line_end is None or source.read_span(self._span(statement)).startswith("elif"):
            return None
        if "{torch}" in template and self._comes_before_torch(statement):
            return None
        if is_below:
            return self._edit(Span(line_end, line_end), statement, self.style.newline + margin + template, "", slots)
        line = punctuation.first_line(source, statement)
        while line > 3 and source.line(line - 1).startswith(f"{margin}# ") and line - 1 not in source.string_lines:
            line -= 1
        top = source.line_starts[line - 1]
        return self._edit(Span(top, top), statement, margin + template + self.style.newline, "", slots)

    def delete(self, statement: ast.stmt) -> Edit:
        """Remove a statement. Its comment stays, and so does a `pass` where one is needed."""
        span, starts = self._span(statement), self.source.line_starts
        line_end = punctuation.end_of_last_line(self.source, statement)
        self._deleted.add(statement)
        if line_end is None or self.style.margin(statement) is None or self._deleted >= set(self.block_of(statement)):
            return Edit(self.source, span, ("pass",))
        if (comment := self.source.data.find(b"#", span.end, line_end)) >= 0:
            return Edit(self.source, Span(span.start, comment), ())
        return Edit(self.source, Span(starts[statement.lineno - 1], starts[self.source.position(line_end)[0]]), ())

    def nest(self, statements: Sequence[ast.stmt], header: str, **slots: Slot) -> list[Edit] | None:
        """Put consecutive statements under a `with` header; None if they share a line with others."""
        first, last = statements[0], statements[-1]
        cells = self.source.origin.cell_starts(self.source.text)
        if next_cell := next((line for line in cells if first.lineno < line < last.lineno), None):
            here = self.nest([statement for statement in statements if statement.lineno < next_cell], header, **slots)
            rest = self.nest([statement for statement in statements if statement.lineno > next_cell], header, **slots)
            return here + rest if here and rest else None
        margin, starts = self.style.margin(first), self.source.line_starts
        if margin is None or punctuation.end_of_last_line(self.source, last) is None:
            return None
        top = starts[first.lineno - 1]
        opening = self._edit(Span(top, top), first, margin + header + self.style.newline, "", slots)
        edits = [dataclasses.replace(opening, nests=Span(top, self._span(last).end))]
        for line in range(first.lineno, (last.end_lineno or 0) + 1):
            text = self.source.line(line)
            if text.strip() and line not in self.source.string_lines:
                at = starts[line - 1] + re.match(rf"(?:\s*\f)?(?:{margin})?", text).end()  # type: ignore[union-attr]
                edits.append(Edit(self.source, Span(at, at), (self.style.indent,)))
        return edits

    def unnest(self, branch: ast.If) -> list[Edit] | None:
        """Leave only the first block of an `if`, one level out. None if a comment or a shared line is in the way."""
        source, starts, first, last = self.source, self.source.line_starts, branch.body[0], branch.body[-1]
        outer, inner, whole = self.style.margin(branch), self.style.margin(first), self._span(branch)
        rest = self.delete_else(branch) if branch.orelse else None
        if outer is None or source.read_span(whole).startswith("elif") or (branch.orelse and not rest):
            return None
        colon = punctuation.next_mark(source, self._grouped(branch.test).end)
        if inner is None:
            header, lines = Span(whole.start, self._span(first).start), range(0)
        else:
            below = source.position(colon)[0] + 1
            header, lines = Span(starts[branch.lineno - 1], starts[below - 1]), range(below, (last.end_lineno or 0) + 1)
        if "#" in source.read_span(header) or not (inner or outer).startswith(outer):
            return None
        edits = [Edit(source, header, (), nests=whole), *filter(None, [rest])]
        for line in lines:
            if inner and source.line(line).startswith(inner) and line not in source.string_lines:
                edits.append(Edit(source, Span(starts[line - 1] + len(outer), starts[line - 1] + len(inner)), ()))
        return edits

    def delete_else(self, branch: ast.If) -> Edit | None:
        """None if it has a comment."""
        start, end = (punctuation.end_of_last_line(self.source, each) for each in (branch.body[-1], branch))
        if start is None or end is None or b"#" in self.source.data[start:end]:
            return None
        return Edit(self.source, Span(start, end), ())

    def remove_names(self, line: ast.Import | ast.ImportFrom, unwanted: Sequence[ast.alias]) -> Edit | None:
        """From an import. None if a comment stands among them."""
        kept = [self.source.read_span(self._span(alias)) for alias in line.names if alias not in unwanted]
        names = Span(self._span(line.names[0]).start, self._span(line.names[-1]).end)
        if "#" in self.source.read_span(self._span(line)):
            return None
        return Edit(self.source, names, (", ".join(kept),)) if kept else self.delete(line)

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        fields = ast.iter_fields(self.source.parents[statement])
        return next(block for _, block in fields if isinstance(block, list) and statement in block)

    def arguments(self, call: ast.Call) -> list[ast.expr | ast.keyword]:
        return sorted([*call.args, *call.keywords], key=lambda node: (node.lineno, node.col_offset))

    def _comes_before_torch(self, statement: ast.stmt) -> bool:
        """Whether it runs as the file is imported, and above the file's own `import torch`."""
        imports = (line for line in self.source.tree.body if isinstance(line, ast.Import))
        lines = [
            line.lineno
            for line in imports
            for a in line.names
            if (a.asname or a.name.partition(".")[0]) == self.style.torch
        ]
        return bool(lines) and lines[0] > statement.lineno and self.source.scopes.of(statement) is self.source.tree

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
        return punctuation.with_parentheses(self.source, node, self._span(node))

    def _binding(self, template: str, slots: dict[str, Slot]) -> Binding:
        new = _expression(template)
        if isinstance(new, ast.Name) and isinstance(kept := slots.get(new.id), ast.expr):
            if kept in self._loosened:
                return Binding.CONDITIONAL
            new = kept
        # Templates and `_fill` write a tuple, a `yield` or a `:=` with its parentheses.
        return Binding.ATOM if new is None or binding_of(new) is Binding.NAMED else binding_of(new)

    def _fits(self, binding: Binding, node: ast.AST) -> bool:
        if binding is Binding.ATOM or self._grouped(node) != self._span(node):
            return True
        return node not in self._held_tight and binding >= binding_needed(self.source.parents[node], node)

    def _edit(self, span: Span, at: ast.AST, template: str, helper: str, slots: dict[str, Slot]) -> Edit:
        quote = self.style.quote
        if f_string := self._f_string_around(at):
            quote = "'" if self.source.read_span(self.source.span(f_string)).endswith('"') else '"'
        needs = [IMPORT_TORCH] if "{torch}" in template + helper and self.style.torch is None else []
        needs += [helper.replace("{torch}", self.style.torch or "torch")] if helper else []
        if (qualified := BUILTIN.sub(lambda name: self._builtin(name[0], at), template)) != template:
            template, needs = qualified, [*needs, *["import builtins"] * (not self.style.imports("builtins"))]
        slots = {"torch": self.style.torch or "torch", **slots}
        pieces = list(string.Formatter().parse(template))
        parts: list[str | Span] = []
        depth = 0
        for position, (literal, field, _, _) in enumerate(pieces):
            parts.append(literal.replace("'", quote))
            depth += sum(map(literal.count, "([")) - sum(map(literal.count, ")]"))
            if field:
                after = pieces[position + 1][0] if position + 1 < len(pieces) else ""
                free = re.search(r"(^|[(\[,]|\w=| = )\s*$", literal) and re.match(r"[)\],]|$| = ", after)
                is_enclosed = depth > 0 or punctuation.needs_enclosing(self.source.read_span(span))
                parts += self._fill(slots[field], after, not free, is_enclosed)
        return Edit(self.source, span, self._set_apart(span, [part for part in parts if part != ""]), tuple(needs))

    def _builtin(self, name: str, at: ast.AST) -> str:
        """Old scripts do call a variable `list` or `iter`."""
        scopes = self.source.scopes
        return f"builtins.{name}" if name in scopes.bound[scopes.owner(name, at)] else name

    def _fill(self, slot: Slot, after: str, tight: bool, is_enclosed: bool) -> list[str | Span]:
        if not isinstance(slot, ast.AST):
            return [slot]
        span = self._span(slot)
        if isinstance(slot, ast.Tuple):
            stands_alone = not slot.elts or span.start < self._grouped(slot.elts[0]).start
        elif tight:
            is_number = type(getattr(slot, "value", None)) is int and after.startswith(".")  # `1.view` reads as a float
            stands_alone = binding_of(slot) is Binding.ATOM and slot not in self._loosened and not is_number
        else:
            stands_alone = isinstance(slot, ast.Starred) or binding_of(slot) > Binding.NAMED
        stands_alone &= is_enclosed or not punctuation.needs_enclosing(self.source.read_span(span))
        if (grouped := self._grouped(slot)) != span:
            if slot in self._appended_to or (slot not in self._moved_bare and (tight or not stands_alone)):
                return [grouped]
            self._moved_bare.add(slot)
        if tight and stands_alone:
            self._held_tight.add(slot)
        return [span] if stands_alone else ["(", span, ")"]

    def _set_apart(self, span: Span, parts: list[str | Span]) -> tuple[str | Span, ...]:
        """`return(x).round()else` needs no spaces, but what takes its place may."""
        data, first, last = self.source.data, parts[0], parts[-1]
        if span.start == span.end:
            return tuple(parts)
        starts_anew = first.start != span.start if isinstance(first, Span) else first[0] not in "(["
        ends_anew = last.end != span.end if isinstance(last, Span) else last[-1] not in ")]"
        before = [" "] * (starts_anew and data[span.start - 1 : span.start].isalnum())
        return (*before, *parts, *[" "] * (ends_anew and data[span.end : span.end + 1].isalnum()))
