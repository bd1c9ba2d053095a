"""A codemod for C++ and CUDA."""

from collections.abc import Callable
from dataclasses import dataclass, field

from migrate.native.calls import Call
from migrate.native.code import NativeCode
from migrate.native.nodes import Node
from migrate.rewrite.rule import Answer, Handler, Rule

OnNode = Callable[[NativeCode, Node], Answer]


@dataclass(eq=False)
class NativeRule(Rule):
    """Its handlers are kept apart from those that the Python engine runs."""

    language: str = "cpp"
    syntax_handlers: list[tuple[tuple[str, ...], OnNode]] = field(default_factory=list)
    name_handlers: list[tuple[str, OnNode]] = field(default_factory=list)
    native_call_handlers: list[tuple[str, Callable[[NativeCode, Call], Answer]]] = field(default_factory=list)

    def on_syntax(self, *node_types: str) -> Callable[[Handler], Handler]:
        """Look at every node of these tree-sitter types. `file` is the root."""

        def register(handler: Handler) -> Handler:
            self.syntax_handlers.append((node_types, handler))
            return handler

        return register

    def on_name(self, *patterns: str) -> Callable[[Handler], Handler]:
        """Look at every identifier that matches. This also works where the code around it did not parse."""

        def register(handler: Handler) -> Handler:
            self.name_handlers.append(("|".join(patterns), handler))
            return handler

        return register

    def on_call(self, *names: str) -> Callable[[Handler], Handler]:
        """Look at every call of a function, method or macro whose last name matches one of these patterns."""

        def register(handler: Handler) -> Handler:
            self.native_call_handlers.append(("|".join(names), handler))
            return handler

        return register
