"""A call of a function, a method or a macro."""

from __future__ import annotations

from dataclasses import dataclass

from migrate.native.nodes import NAMES, Node

TORCH_NAMESPACES = ("at", "torch", "c10")
WRAPPED_NAMES = ("qualified_identifier", "template_function", "template_method", "template_type", "dependent_name")


def last_name(node: Node) -> Node:
    """The `c` of `a::b::c<T>`."""
    while node.type in WRAPPED_NAMES and node.parts:
        node = node.field("name") or node.parts[-1]
    return node


def with_namespace(name: Node) -> Node:
    """From the `c` of `a::b::c<T>` to all of it."""
    while name.parent and name.parent.type in WRAPPED_NAMES and name.role != "scope":
        name = name.parent
    return name


@dataclass(frozen=True)
class Call:
    node: Node
    name: str
    name_node: Node
    namespace: str  # as written, such as `at::cuda`
    receiver: Node | None  # of a method
    arrow: bool  # the method is called with `->`
    template: Node | None  # the list of template arguments
    args: list[Node]

    @classmethod
    def of(cls, node: Node) -> Call | None:
        function, arguments = node.field("function"), node.field("arguments")
        if function is None or arguments is None:
            return None
        is_method = function.type == "field_expression"
        callee = (function.field("field") or function) if is_method else function
        name = last_name(callee)
        if name.type not in (*NAMES, "primitive_type"):
            return None
        namespace = "" if is_method else callee.compact.partition("<")[0].rpartition("::")[0].lstrip(":")
        template = name.parent.field("arguments") if name.parent and name is not callee else None
        receiver = function.field("argument") if is_method else None
        return cls(node, name.text, name, namespace, receiver, function.operator == "->", template, arguments.parts)

    @property
    def in_torch_namespace(self) -> bool:
        return self.namespace.partition("::")[0] in TORCH_NAMESPACES

    @property
    def operands(self) -> list[Node]:
        """The same for `x.f(y)` and `at::f(x, y)`."""
        return [self.receiver, *self.args] if self.receiver else self.args

    @property
    def dot(self) -> str:
        return "->" if self.arrow else "."

    def operand(self, position: int) -> Node | None:
        return self.operands[position] if position < len(self.operands) else None
