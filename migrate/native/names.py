"""What the names of a file are declared as, and where each is used."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from migrate.native.calls import last_name
from migrate.native.nodes import NAMES, Node
from migrate.native.source import NativeSource

PARAMETERS = ("parameter_declaration", "optional_parameter_declaration")
DECLARATIONS = ("declaration", "field_declaration", "for_range_loop", "function_definition", *PARAMETERS)
SCOPES = ("compound_statement", "for_statement", "if_statement", "field_declaration_list", "macro_body", "file")


@dataclass(frozen=True, eq=False)
class Declaration:
    node: Node  # the statement or parameter, which may declare other names too
    name: Node
    type: Node
    value: Node | None  # what follows `=`, or the braces or parentheses after the name
    marks: frozenset[str]  # the kinds of declarator around the name: pointer, reference, array, function
    scope: Node

    @property
    def type_name(self) -> str:
        """The last name of the type: `vector` for `std::vector<int>`."""
        return last_name(self.type).text

    @property
    def is_auto(self) -> bool:
        return self.type.compact == "auto"

    @property
    def is_function(self) -> bool:
        return "function" in self.marks

    @property
    def is_parameter(self) -> bool:
        return self.node.type in PARAMETERS

    @property
    def is_local(self) -> bool:
        """Whether it lives only until the end of a function."""
        in_function = self.is_parameter or self.scope.type not in ("file", "field_declaration_list")
        return in_function and not any(part.text in ("static", "extern") for part in self.node.parts)

    @property
    def initial(self) -> Node | None:
        """The one expression that it starts from, however the initialisation is spelt."""
        if self.value and self.value.type == "argument_list":
            return self.value.parts[0] if len(self.value.parts) == 1 else None
        return self.value


class Names:
    def __init__(self, source: NativeSource) -> None:
        self._source = source
        self.declared: dict[str, list[Declaration]] = defaultdict(list)
        self.in_statement: dict[Node | None, list[Declaration]] = defaultdict(list)
        self._in_scope: dict[tuple[Node, str], list[Declaration]] = defaultdict(list)
        self._uses: dict[str, dict[Declaration | None, list[Node]]] = {}
        for node in source.of_type(*DECLARATIONS):
            for declarator in (child for child in node.children if child.role == "declarator"):
                if found := _declaration(node, declarator):
                    self.declared[found.name.text].append(found)
                    self.in_statement[node].append(found)
                    self._in_scope[found.scope, found.name.text].append(found)

    def lookup(self, node: Node | None) -> Declaration | None:
        """The declaration that a plain name refers to."""
        if node is None or node.bare.type not in NAMES:
            return None
        name = node.bare
        for scope in name.ancestors():
            anywhere = scope.type == "field_declaration_list"
            found = [d for d in self._in_scope.get((scope, name.text), ()) if anywhere or d.name.start <= name.start]
            if found or scope.type == "macro_body":
                return max(found, key=lambda declaration: declaration.name.start, default=None)
        return None

    def uses(self, declaration: Declaration) -> list[Node]:
        name = declaration.name.text
        if name not in self._uses:
            self._uses[name] = defaultdict(list)
            for node in self._source.mentions.get(name, ()):
                if node.type != "field_identifier" and node.role != "name":
                    self._uses[name][self.lookup(node)].append(node)
        return [node for node in self._uses[name][declaration] if node is not declaration.name]

    def assignments(self, declaration: Declaration) -> list[Node]:
        """The right side of each `name = ...` after the declaration."""
        parents = (use.parent for use in self.uses(declaration) if use.is_assigned)
        return [right for parent in parents if parent and (right := parent.field("right"))]

    def values(self, declaration: Declaration) -> list[Node]:
        """Everything that the variable is set to. What a caller passes is not among them."""
        initial = None if declaration.is_parameter else declaration.initial
        return [*([initial] if initial else []), *self.assignments(declaration)]

    def origin(self, node: Node) -> Node:
        """Follow variables that are set only once, to the expression they were set to."""
        seen = set()
        while (found := self.lookup(node)) and found not in seen and not found.is_parameter:
            seen.add(found)
            if len(values := self.values(found)) != 1:
                break
            node = values[0]
        return node.bare

    def holder(self, value: Node) -> Declaration | None:
        """The variable that `value` initialises or is assigned to."""
        value = value.grouped
        if value.parent and value.parent.type == "argument_list" and value.parent.role == "value":
            value = value.parent
        if value.parent and value.role == "right" and value.parent.operator == "=":
            return self.lookup(value.parent.field("left"))
        if value.parent and value.parent.type == "init_declarator" and value.role == "value":
            return self.lookup(next((node for node in value.parent.walk() if node.type in NAMES), None))
        return None


def _declaration(node: Node, declarator: Node) -> Declaration | None:
    value = declarator.field("value") or node.field("default_value")
    name, marks = declarator, set()
    while name.type.endswith("_declarator") and name.parts:
        marks.add(name.type.removesuffix("_declarator"))
        name = name.field("declarator") or name.parts[-1]
    if node.type in PARAMETERS:
        owner = node.enclosing("function_definition", "lambda_expression", "declaration", "field_declaration")
    else:
        owner = node if node.type == "for_range_loop" else node.enclosing(*SCOPES)
    kind = node.field("type")
    if kind is None or owner is None or name.type not in NAMES:
        return None
    return Declaration(node, name, kind, value, frozenset(marks - {"init"}), owner)
