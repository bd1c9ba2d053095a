"""Add the `#include` lines that a file's edits need."""

import re
from collections.abc import Iterable, Iterator

from migrate.native.discover import ATEN_HEADER, TH_HEADER
from migrate.native.nodes import Node
from migrate.native.source import NativeSource
from migrate.rewrite.edits import Edit
from migrate.sources.source import Span

CUDA_CONTEXT = "ATen/cuda/CUDAContext.h"
PROVIDED_BY = {"c10/cuda/CUDAStream.h": CUDA_CONTEXT, "c10/cuda/CUDAException.h": CUDA_CONTEXT}
BECOMES = {"THC/THC.h": CUDA_CONTEXT}
CONDITIONS = ("preproc_if", "preproc_ifdef", "preproc_elif", "preproc_else")


def header_of(include: Node) -> str:
    path = include.field("path")
    return path.text[1:-1] if path else ""


def includes_for(source: NativeSource, edits: Iterable[Edit]) -> Iterator[Edit]:
    added: set[tuple[str, tuple[Node, ...]]] = set()
    for edit in sorted((edit for edit in edits if edit.needs), key=lambda edit: edit.span.start):
        (header,) = edit.needs
        conditions = _conditions(source.words[source.word_index(edit.span.start)])
        in_force = [
            include
            for include in source.of_type("preproc_include")
            if include.start < edit.span.start and set(_conditions(include)) <= set(conditions)
        ]
        present = {BECOMES.get(header_of(include), header_of(include)) for include in in_force}
        present |= {name for name, where in added if set(where) <= set(conditions)}
        if not present & {header, PROVIDED_BY.get(header)}:
            added.add((header, conditions))
            yield _insertion(source, header, in_force, conditions)


def _conditions(node: Node) -> tuple[Node, ...]:
    """The branches of the preprocessor that `node` is in, innermost first."""
    around = (found for found in node.ancestors() if found.type in CONDITIONS)
    return tuple(found for found in around if not ((other := found.field("alternative")) and other.contains(node)))


def _insertion(source: NativeSource, header: str, includes: list[Node], conditions: tuple[Node, ...]) -> Edit:
    newline = "\r\n" if b"\r\n" in source.data else "\n"
    includes = [node for node in includes if not node.enclosing("declaration_list", "compound_statement")]
    of_torch = [node for node in includes if ATEN_HEADER.match(header_of(node)) or TH_HEADER.match(header_of(node))]
    anchor = next(reversed(of_torch if "/" in header and of_torch else includes), None)
    lines = [f"#include <{header}>"]
    # A CUDA header must not reach a build without CUDA, so it gets the condition that its use is under.
    for condition in conditions if "cuda" in header else ():
        directive = re.split(r"//|/\*|[\r\n]", condition.text)[0].strip()
        if re.fullmatch(r"#\s*if(def)?\b.*[^\\]", directive) and not (anchor and condition.contains(anchor)):
            lines = [directive, *lines, "#endif"]
    at = source.line_starts[source.position(anchor.end - 1)[0]] if anchor else source.words[0].start
    return Edit(source, Span(at, at), (newline.join([*lines, ""]),))
