"""Remove the imports from torch and torchvision whose last use an edit took away."""

import ast
from collections.abc import Iterator, Sequence

from migrate.rewrite.draft import Draft
from migrate.rewrite.editor import Editor
from migrate.rewrite.edits import Edit
from migrate.rewrite.surroundings import Surroundings
from migrate.sources.exports import takes
from migrate.sources.source import Source


class Imports:
    def __init__(self, drafts: Sequence[Draft], surroundings: Surroundings) -> None:
        self._drafts, self._surroundings = drafts, surroundings

    def removals(self, draft: Draft, editor: Editor, gone: set[ast.AST]) -> Iterator[Edit]:
        """`gone` are statements that are being removed."""
        source = draft.now
        if source.path.stem == "__init__" or source.path.suffix != ".py" or "__all__" in source.text:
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
        name, is_ours = alias.asname or alias.name, draft.is_new(draft.now.span(line).start)
        if (
            not (dotted.startswith(("torch.", "torchvision.")) or (dotted == "torch" and is_ours))
            or not name.isidentifier()
        ):
            return False
        if (
            getattr(line, "level", 0)
            or _uses(draft.now, name, gone)
            or not (is_ours or _uses(draft.original, name, set()))
        ):
            return False
        module = draft.now.path.stem
        others = (other.now for other in self._drafts if other is not draft)
        return is_ours or not (
            any(takes(other, {name}, module) for other in others) or self._surroundings.may_take(name, module)
        )


def _uses(source: Source, name: str, gone: set[ast.AST]) -> bool:
    spans = [source.span(statement) for statement in gone]
    places = (source.span(mention).start for mention in source.named(ast.Name, name))
    return any(not any(span.start <= place < span.end for span in spans) for place in places)
