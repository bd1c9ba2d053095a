"""How a file is written, so that new code looks like the code around it."""

import ast
import re
from functools import cached_property

from migrate.rewrite.punctuation import is_continued
from migrate.sources.source import Source


class Style:
    def __init__(self, source: Source) -> None:
        self._source = source

    @cached_property
    def newline(self) -> str:
        found = re.search(r"\r\n|\r|\n", self._source.text)
        return found[0] if found else "\n"

    @cached_property
    def quote(self) -> str:
        text = self._source.text.replace('"""', "").replace("'''", "")
        return "'" if text.count("'") > text.count('"') else '"'

    @cached_property
    def indent(self) -> str:
        """One level."""
        for statement in self._source.tree.body:
            body = getattr(statement, "body", None)
            if body and (margin := self.margin(body[0])):
                return margin
        return "    "

    def margin(self, statement: ast.stmt) -> str | None:
        """The white space before a statement; None if it does not begin its line."""
        start = self._source.line_starts[statement.lineno - 1]
        before = self._source.data[start : start + statement.col_offset].decode()
        if before.strip() or is_continued(self._source, statement.lineno - 1):
            return None
        return before.rpartition("\f")[2]  # a form feed sets the column back

    @cached_property
    def torch(self) -> str | None:
        """The name under which the file's top level has imported torch."""
        imports = (node for node in self._source.tree.body if isinstance(node, ast.Import))
        for alias in (alias for node in imports for alias in node.names):
            name = alias.asname or "torch"
            is_torch = alias.name == "torch" or (alias.name.startswith("torch.") and not alias.asname)
            if is_torch and not self.is_variable(name):
                return name
        return None

    def imports(self, module: str) -> bool:
        """Whether the file's top level has imported a module under its own name."""
        aliases = (alias for node in self._source.tree.body if isinstance(node, ast.Import) for alias in node.names)
        return any(not alias.asname and f"{alias.name}.".startswith(f"{module}.") for alias in aliases)

    def is_variable(self, name: str) -> bool:
        stored = (node.id for node in self._source.all(ast.Name) if not isinstance(node.ctx, ast.Load))
        return name in stored or any(parameter.arg == name for parameter in self._source.all(ast.arg))

    def block(self, text: str, margin: str = "") -> str:
        """Lines written with four spaces, as the file would write them."""
        lines = (
            re.sub(r"^(?: {4})*", lambda spaces: self.indent * (len(spaces[0]) // 4), line) for line in text.split("\n")
        )
        return self.newline.join(margin + line if line else "" for line in lines)
