"""Add the imports and helpers that a file's edits need, once each."""

import ast
import re
from collections.abc import Sequence

from migrate.rewrite.edits import Edit
from migrate.rewrite.punctuation import end_of_last_line, first_line
from migrate.rewrite.style import Style
from migrate.sources.source import Source, Span


def prelude(source: Source, edits: Sequence[Edit]) -> list[Edit]:
    needy = [edit for edit in edits if edit.needs]
    if not needy:
        return []
    style, first_use = Style(source), min(edit.span.start for edit in needy)
    needs = dict.fromkeys(need for edit in needy for need in edit.needs)
    imports = [need for need in needs if need.startswith(("import ", "from "))]
    bound = source.scopes.bound[source.tree] - _imported_in(source, needy)
    helpers = [need for need in needs if need not in imports and _defined_by(need) not in bound]
    above = [statement for statement in source.tree.body if source.span(statement).end <= first_use]
    while above and end_of_last_line(source, above[-1]) is None:
        above.pop()  # it shares a line with the first use
    earlier_imports = [statement for statement in above if isinstance(statement, ast.Import | ast.ImportFrom)]
    docstring = above[:1] if ast.get_docstring(source.tree) is not None else []
    anchor = (earlier_imports or docstring or [None])[-1]
    # Without one, below any shebang, encoding line or licence.
    end = _below(source, anchor) if anchor else source.line_starts[first_line(source, source.tree.body[0]) - 1]
    # `import torch` goes before the file's first `from torch... import`, where people put it.
    torch_imports = [
        node for node in earlier_imports if re.match(r"\w+ torch", ast.unparse(node)) and style.margin(node) == ""
    ]
    start = source.line_starts[torch_imports[0].lineno - 1] if torch_imports else end
    added = [Edit(source, Span(start, start), (need + style.newline,)) for need in imports]
    if imports and not earlier_imports:
        added.append(Edit(source, Span(start, start), (style.newline * 2,)))
    if helpers:
        blank_lines = len(re.match(rb"(?:[ \t]*(?:\r\n|\r|\n)){0,2}", source.data[end:])[0].splitlines())  # type: ignore[index]
        helpers.sort(key=_blank_lines_around)
        text = "".join("\n" * _blank_lines_around(helper) + f"{helper.strip()}\n" for helper in helpers)
        text += "\n" * (_blank_lines_around(helpers[-1]) - blank_lines)
        added.append(Edit(source, Span(end, end), (style.block(text),)))
    return added


def _imported_in(source: Source, edits: Sequence[Edit]) -> set[str]:
    """The names of the imports that these edits replace."""
    starts = ((line, source.span(line).start) for line in source.all(ast.ImportFrom))
    lines = (line for line, start in starts if any(edit.span.start <= start < edit.span.end for edit in edits))
    return {alias.asname or alias.name for line in lines for alias in line.names}


def _defined_by(helper: str) -> str:
    return re.split(r"[ (:]", re.sub(r"^(def|class) ", "", helper.strip()))[0]


def _blank_lines_around(helper: str) -> int:
    return 2 if helper.lstrip().startswith(("def ", "class ")) else 1


def _below(source: Source, statement: ast.stmt) -> int:
    """The start of the line after a statement and any that share its line."""
    body = source.tree.body
    end = next(filter(None, (end_of_last_line(source, later) for later in body[body.index(statement) :])))
    return source.line_starts[source.position(end)[0]]
