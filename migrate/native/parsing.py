"""Parse with tree-sitter, macro bodies included.

The parser is shown a copy of the file in which what it cannot read is masked byte for byte, so that
positions hold and every node's text comes from the real file.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from migrate.native.lexical import COMMENT, LITERAL
from migrate.native.nodes import Node
from migrate.sources.source import DEEPEST_NESTING, Unreadable

if TYPE_CHECKING:
    from tree_sitter import Parser

TOKENS = ("string_literal", "raw_string_literal", "char_literal")  # their insides are of no interest
ASCII = bytes(range(128)) + b"_" * 128
BOM = b"\xef\xbb\xbf"
DEFINE = re.compile(
    rb"^[ \t]*#[ \t]*define[ \t]+(?P<name>\w+)(?P<parameters>\([^)]*\))?"
    rb'(?P<body>(?:\\\r?\n|"(?:\\.|[^"\\\n])*+"|' + COMMENT + rb"|[^\r\n])*+)|" + COMMENT + b"|" + LITERAL,
    re.MULTILINE,
)
MACRO_SYNTAX = re.compile(
    COMMENT + b"|" + LITERAL + rb"|(?P<joint>\\(?=\r?\n))|(?P<paste>[ \t]*##[ \t]*)|(?P<quote>#[ \t]*\w+)"
)
# Macros take types as arguments, which is no expression unless the type looks like any other name.
TYPE_ARGUMENT = re.compile(rb"(?<=[(,])(\s*)(?:u?int\d+_t|size_t|int|long|short|char|bool|float|double)(?=\s*,)")
LAMBDA_QUALIFIER = re.compile(rb"(?<=\])(?:[ \t]*__(?:host|device)__)+")


@dataclass
class Macro:
    name: str
    parameters: list[str]
    body: Node


@dataclass
class Tree:
    root: Node
    macros: list[Macro] = field(default_factory=list)
    errors: int = 0


@cache
def _parser() -> "Parser":
    import tree_sitter_cuda
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_cuda.language()))


def parse(data: bytes) -> Tree:
    masked = (b"   " + data[3:] if data.startswith(BOM) else data).translate(ASCII)
    masked = TYPE_ARGUMENT.sub(lambda found: found[1].ljust(len(found[0]), b"T"), masked)
    masked = LAMBDA_QUALIFIER.sub(lambda found: b" " * len(found[0]), masked)
    defines = [found for found in DEFINE.finditer(masked) if found["name"]]
    outline = bytearray(masked)
    for define in defines:
        # The line must end at the name: after a blank, tree-sitter takes the next line for the body.
        length = define.end() - define.end("name")
        outline[define.end("name") : define.end()] = b"\n".ljust(length)[:length]
    tree = Tree(Node(data, "file", 0, len(data), None))
    tree.errors = _graft(tree.root, bytes(outline) + b"\n", 0, data)
    names = {node.start: node for node in tree.root.walk() if not node.children} if defines else {}
    for define in defines:
        owner = (names[define.start("name")].parent if define.start("name") in names else None) or tree.root
        body = Node(data, "macro_body", *define.span("body"), owner)
        owner.children.append(body)
        if define["body"].strip():
            block = b"{" + MACRO_SYNTAX.sub(_as_plain_code, define["body"]) + b"\n;}"
            tree.errors += _graft(body, block, body.start - 1, data)
        parameters = re.findall(r"\w+", (define["parameters"] or b"").decode())
        tree.macros.append(Macro(define["name"].decode(), parameters, body))
    return tree


def _as_plain_code(found: re.Match[bytes]) -> bytes:
    if found["quote"]:
        return b'"'.ljust(len(found[0]) - 1) + b'"'
    return b" " if found["joint"] else b"_" * len(found[0]) if found["paste"] else found[0]


def _graft(top: Node, text: bytes, shift: int, data: bytes) -> int:
    """Parse `text`, hang what lies within `top` under it, and count the syntax errors."""
    parsed = _parser().parse(text)
    errors, pending = 0, [(parsed.root_node, top, "", 0)]
    while pending:
        found, parent, role, depth = pending.pop()
        errors += found.is_error or found.is_missing
        start, end = max(found.start_byte + shift, top.start), min(found.end_byte + shift, top.end)
        if start >= end:
            continue
        if depth > DEEPEST_NESTING:
            raise Unreadable(f"nested more than {DEEPEST_NESTING} levels deep", data.count(b"\n", 0, start) + 1)
        node = Node(data, found.type, start, end, parent, role)
        parent.children.append(node)
        if found.is_named and node.type != "comment":
            parent.parts.append(node)
        if found.child_count and node.type not in TOKENS:
            cursor, below, depth = found.walk(), [], depth + (node.type != "else_clause")
            more = cursor.goto_first_child()
            while more and cursor.node:
                below.append((cursor.node, node, cursor.field_name or "", depth))
                more = cursor.goto_next_sibling()
            pending += reversed(below)
    return errors
