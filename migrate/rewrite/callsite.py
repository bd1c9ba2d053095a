"""A call, the same whether it is written `x.f(y)` or `torch.f(x, y)`."""

import ast
from dataclasses import dataclass

from migrate.facts import Fact, Facts, Kind, Value
from migrate.facts.values import ANYTHING, NOTHING


def _is_layer(value: Value) -> bool:
    return value.kind is Kind.OBJECT and value.const.startswith("torch.nn.")


@dataclass(slots=True, eq=False)
class CallSite:
    node: ast.Call
    name: str  # the last part of the callee's real name, or the class of the layer being called
    library: str | None  # the callee's dotted name, if it belongs to a library
    receiver: ast.expr | None  # the object of a method, or the first argument of `torch.f`
    args: list[ast.expr]  # without the receiver
    layers: Fact  # the `torch.nn` layers being called, if that is what the callee is
    is_ours: bool  # it reaches a function of the project

    @classmethod
    def of(cls, node: ast.Call, facts: Facts) -> "CallSite":
        callee, ours = facts.of(node.func), facts.is_ours(node)
        layers = NOTHING if callee.name or callee is ANYTHING else callee.where(_is_layer)
        if library := callee.name:
            package, _, name = library.rpartition(".")
            if package == "torch" and node.args and not isinstance(node.args[0], ast.Starred):
                return cls(node, name, library, node.args[0], node.args[1:], layers, False)
            return cls(node, name, library, None, node.args, layers, False)
        if layers:
            return cls(node, layers[0].const.rpartition(".")[2], None, None, node.args, layers, False)
        if isinstance(node.func, ast.Attribute):
            return cls(node, node.func.attr, None, node.func.value, node.args, layers, ours)
        return cls(node, "", None, None, node.args, layers, ours)

    @property
    def is_method(self) -> bool:
        return self.library is None and self.receiver is not None

    @property
    def is_opaque(self) -> bool:
        """Whether `*args` or `**kwargs` hide what is passed."""
        starred = any(isinstance(argument, ast.Starred) for argument in self.node.args)
        return starred or any(keyword.arg is None for keyword in self.node.keywords)

    def is_from(self, *packages: str) -> bool:
        return self.library is not None and self.library.rpartition(".")[0] in packages

    def keyword(self, *names: str) -> ast.keyword | None:
        return next((keyword for keyword in self.node.keywords if keyword.arg in names), None)

    def arg(self, position: int | None, *names: str) -> ast.expr | None:
        """An argument, counted without the receiver."""
        if position is not None and position < len(self.args):
            hidden = any(isinstance(argument, ast.Starred) for argument in self.args[: position + 1])
            return None if hidden else self.args[position]
        keyword = self.keyword(*names)
        return keyword.value if keyword else None
