"""Move the helpers that edits wrote into files to one module for a package or a folder of scripts."""

import ast
import builtins
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Edit
from migrate.rewrite.punctuation import first_line
from migrate.rewrite.style import Style
from migrate.rewrite.surroundings import Surroundings
from migrate.sources import helper_modules
from migrate.sources.helper_modules import Reach, Route
from migrate.sources.source import Source, Span

MOST_LINES_INLINE = 20  # of helpers that only one file needs
BLANK_LINES = re.compile(rb"(?:[ \t]*(?:\r\n|\r|\n))*")
Helper = ast.FunctionDef | ast.ClassDef


class Sharing:
    """`modules` has the text of each helper, by its name, for each module that is to be written."""

    def __init__(self, drafts: Sequence[Draft], root: Path, surroundings: Surroundings) -> None:
        self.modules: dict[Path, dict[str, str]] = {}
        self._imports: dict[Draft, str] = {}  # how each file spells its module
        self._helpers = {draft: found for draft in drafts if (found := _helpers_in(draft))} if len(drafts) > 1 else {}
        reach = Reach([draft.now for draft in drafts], root)
        by_folder: dict[Path, dict[Draft, Route]] = defaultdict(dict)
        for draft, helpers in self._helpers.items():
            if route := reach.route(draft.now, helpers[0].lineno):
                by_folder[route.folder][draft] = route
        for folder, routes in by_folder.items():
            path = helper_modules.path_in(
                folder, root, is_imported_bare=not all(each.prefix for each in routes.values())
            )
            if self._is_worth_a_module(list(routes)) and surroundings.may_write(path):
                self._share(path, routes)

    def moved(self, draft: Draft) -> list[Helper]:
        return self._helpers[draft] if draft in self._imports else []

    def edits(self, draft: Draft) -> list[Edit]:
        source, helpers = draft.now, self.moved(draft)
        if not helpers:
            return []
        inside = {node for helper in helpers for node in ast.walk(helper)}
        used = [each.name for each in helpers if not inside.issuperset(source.named(ast.Name, each.name))]
        line = f"from {self._imports[draft]} import {', '.join(sorted(used))}{Style(source).newline}"
        body, starts, edits = source.tree.body, source.line_starts, []
        for helper in helpers:
            start, end = starts[first_line(source, helper) - 1], starts[helper.end_lineno or 0]
            while (line_above := source.position(start)[0] - 1) and not source.line(line_above).strip():
                start = starts[line_above - 1]
            if body[body.index(helper) + 1] in helpers:
                edits.append(Edit(source, Span(start, end), ()))
            else:
                below = BLANK_LINES.match(source.data, end).end()  # type: ignore[union-attr]
                edits.append(Edit(source, Span(start, below), (_blank_lines_once_above(draft, below),)))
        imports = [node for node in body[: body.index(helpers[0])] if isinstance(node, ast.Import | ast.ImportFrom)]
        at = starts[imports[-1].end_lineno or 0] if imports else edits[0].span.start
        return [Edit(source, Span(at, at), (line,)), *edits] if used else edits

    def _is_worth_a_module(self, drafts: list[Draft]) -> bool:
        helpers = [helper for draft in drafts for helper in self._helpers[draft]]
        lines = sum((helper.end_lineno or 0) - helper.lineno + 1 for helper in helpers)
        return lines > MOST_LINES_INLINE or max(Counter(helper.name for helper in helpers).values()) > 1

    def _share(self, path: Path, routes: dict[Draft, Route]) -> None:
        shared: dict[str, str] = {}
        texts: dict[str, str] = {}
        for draft in sorted(routes, key=lambda draft: draft.now.path):
            source, helpers = draft.now, self._helpers[draft]
            if all(shared.get(each.name, ast.dump(each)) == ast.dump(each) for each in helpers):
                self._imports[draft] = routes[draft].prefix + path.stem
                for helper in helpers:
                    shared[helper.name] = ast.dump(helper)
                    texts.setdefault(helper.name, _text_of(source, helper))
        self.modules[path] = texts


def _helpers_in(draft: Draft) -> list[Helper]:
    """All of them, if they need nothing from the file but torch."""
    source = draft.now
    if not draft.steps or source.path.suffix != ".py":
        return []
    definitions = (node for node in source.tree.body[:-1] if isinstance(node, Helper))
    helpers = [node for node in definitions if node.name not in draft.original.scopes.bound[draft.original.tree]]
    helpers = [node for node in helpers if draft.is_new(source.span(node).start)]
    known = {"torch", *(helper.name for helper in helpers), *dir(builtins)}
    return helpers if all(_free_names(helper) <= known for helper in helpers) else []


def _free_names(helper: Helper) -> set[str]:
    read, bound = set(), set()
    for node in ast.walk(helper):
        match node:
            case ast.Name(name, ast.Load()):
                read.add(name)
            case (
                ast.Name(name)
                | ast.arg(name)
                | ast.FunctionDef(name)
                | ast.ClassDef(name)
                | ast.ExceptHandler(_, str(name))
            ):
                bound.add(name)
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
    return read - bound


def _text_of(source: Source, helper: Helper) -> str:
    return "\n".join(map(source.line, range(first_line(source, helper), (helper.end_lineno or 0) + 1)))


def _blank_lines_once_above(draft: Draft, offset: int) -> str:
    """The blank lines that the author had above the text at `offset`."""
    line, count = draft.position(offset)[0], 0
    while line - count > 1 and not draft.original.line(line - count - 1).strip():
        count += 1
    return Style(draft.now).newline * (count or draft.is_new(offset))
