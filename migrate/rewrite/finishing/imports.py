"""Remove the imports from torch and torchvision whose last use an edit took away."""

import ast
from collections.abc import Iterator, Sequence

from migrate.rewrite.draft import Draft
from migrate.rewrite.editor import Editor
from migrate.rewrite.edits import Edit
from migrate.rewrite.surroundings import Surroundings
from migrate.sources.exports import may_be_used_in_text, takes
from migrate.sources.source import Source

PACKAGES = ("torch.", "torchvision.")


class Imports:
    """Unless the migration `tidies`, only an `import torch` that was written for a helper goes."""

    def __init__(self, drafts: Sequence[Draft], surroundings: Surroundings, tidies: bool) -> None:
        self._drafts, self._surroundings, self._tidies = drafts, surroundings, tidies

    def removals(self, draft: Draft, editor: Editor, gone: set[ast.AST]) -> Iterator[Edit]:
        """`gone` are statements that are being removed."""
        source = draft.now
        if source.path.stem == "__init__":
            return
        lines: list[ast.Import | ast.ImportFrom] = [*source.all(ast.Import), *source.all(ast.ImportFrom)]
        for line in lines if draft.steps else ():
            unused = [alias for alias in line.names if self._lost_its_use(draft, line, alias, gone)]
            is_guarded = isinstance(source.parents[line], ast.Try)  # it may ask whether torch is there
            if unused and not is_guarded and (edit := editor.remove_names(line, unused)):
                yield edit

    def _lost_its_use(
        self, draft: Draft, line: ast.Import | ast.ImportFrom, alias: ast.alias, gone: set[ast.AST]
    ) -> bool:
        dotted = f"{line.module}.{alias.name}" if isinstance(line, ast.ImportFrom) else alias.name
        name, module = alias.asname or alias.name, draft.now.path.stem
        if not dotted.startswith(PACKAGES) and dotted != "torch":
            return False
        if getattr(line, "level", 0) or not name.isidentifier() or _uses(draft.now, name, gone):
            return False
        if dotted == "torch":
            return name not in draft.original.scopes.bound[draft.original.tree] and draft.is_new(
                draft.now.span(line).start
            )
        if not self._tidies or not _uses(draft.original, name, set()) or may_be_used_in_text(draft.now, name):
            return False
        others = (other.now for other in self._drafts if other is not draft)
        return not any(takes(other, {name}, module) for other in others) and not self._surroundings.may_take(
            name, module
        )


def _uses(source: Source, name: str, gone: set[ast.AST]) -> bool:
    spans = [source.span(statement) for statement in gone]
    places = (source.span(mention).start for mention in source.named(ast.Name, name))
    return any(not any(span.start <= place < span.end for span in spans) for place in places)
