"""Clear up after all edits, by the syntax of their result alone."""

import ast
from collections.abc import Sequence

from migrate.rewrite.draft import Draft
from migrate.rewrite.editor import Editor
from migrate.rewrite.edits import Edit
from migrate.rewrite.finishing.idle_code import idle_statements
from migrate.rewrite.finishing.imports import Imports
from migrate.rewrite.finishing.long_lines import line_breaks
from migrate.rewrite.finishing.sharing import Sharing


def finishing_edits(drafts: Sequence[Draft], sharing: Sharing, imports: Imports) -> dict[Draft, list[Edit]]:
    found = {}
    for draft in (draft for draft in drafts if draft.is_editable):
        editor, edits = Editor(draft.now), sharing.edits(draft)
        gone: set[ast.AST] = set(sharing.moved(draft))
        if draft.steps:
            for statement, removal in idle_statements(draft, editor):
                gone.add(statement)
                edits += removal
        edits += imports.removals(draft, editor, gone)
        if draft.steps:
            edits += [new for new in line_breaks(draft) if not any(edit.covers(new) for edit in edits)]
        if edits:
            found[draft] = edits
    return found
