"""What a native codemod sees: one file, and the project around it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from migrate.native import tensors
from migrate.native.calls import Call, last_name, with_namespace
from migrate.native.discover import Candidate
from migrate.native.editor import NativeEditor
from migrate.native.names import Declaration, Names
from migrate.native.nodes import Node
from migrate.native.parsing import Macro
from migrate.native.source import NativeSource
from migrate.release import Release

Result = TypeVar("Result")


class NativeProject:
    def __init__(
        self,
        sources: Sequence[NativeSource],
        candidates: Mapping[Path, Candidate],
        release: Release | None,
        paths: Sequence[Path],
    ) -> None:
        self.release = release
        self.paths = paths  # every file of the migration, in any language
        self.files = {source.path: NativeCode(source, self, candidates[source.path]) for source in sources}
        self._surveys: dict[object, Any] = {}

    def survey(self, question: Callable[[NativeProject], Result]) -> Result:
        """Ask something of the whole project, once."""
        if question not in self._surveys:
            self._surveys[question] = question(self)
        answer: Result = self._surveys[question]
        return answer


class NativeCode:
    def __init__(self, source: NativeSource, project: NativeProject, candidate: Candidate) -> None:
        self.source, self.project, self.release = source, project, project.release
        self.uses_aten = candidate.uses_aten and source.path.suffix != ".c"
        self.edit = NativeEditor(source)
        self.names = Names(source)
        self.calls = {node: call for node in source.of_type("call_expression") if (call := Call.of(node))}
        self._header_paths = sorted(candidate.headers - {source.path})

    @cached_property
    def unit(self) -> list[NativeCode]:
        """This file and the project's headers that it includes."""
        return [self, *(self.project.files[path] for path in self._header_paths if path in self.project.files)]

    @cached_property
    def macros(self) -> dict[str, Macro]:
        return {macro.name: macro for code in reversed(self.unit) for macro in code.source.syntax.macros}

    @cached_property
    def _classes(self) -> set[str]:
        nodes = (node for code in self.unit for node in code.source.of_type("struct_specifier", "class_specifier"))
        return {last_name(name).text for node in nodes if node.field("body") and (name := node.field("name"))}

    @cached_property
    def opens_torch_namespace(self) -> bool:
        """Whether torch's names can be written without `at::`."""
        kinds = ("using_declaration", "namespace_definition")
        nodes = (node for code in self.unit for node in code.source.of_type(*kinds))
        return any(node.parts and node.parts[0].compact.partition("::")[0] in ("at", "torch")
                   and "namespace" in (child.type for child in node.children) for node in nodes)  # fmt: skip

    def visible(self, name: str) -> list[Declaration]:
        """The declarations of `name` outside functions, here and in the included headers."""
        return [found for code in self.unit for found in code.names.declared.get(name, ()) if not found.is_local]

    def defines_class(self, name: str) -> bool:
        return name in self._classes

    def defines(self, name: str) -> bool:
        """Whether the project gives `name` a meaning of its own, as a compatibility shim does."""
        return name in self.macros or name in self._classes or bool(self.visible(name))

    def declarations_of(self, node: Node) -> list[Declaration]:
        """What a variable or a member may be."""
        node = node.bare
        if node.type == "field_expression" and (member := node.field("field")):
            return [found for found in self.visible(member.text) if found.node.type == "field_declaration"]
        if found := self.names.lookup(node):
            return [found]
        return self.visible(node.text) if node.type == "identifier" and not node.enclosing("macro_body") else []

    def is_tensor(self, node: Node | None) -> bool | None:
        return tensors.is_tensor(self, node)

    def may_be_tensor(self, node: Node | None) -> bool:
        return node is not None and self.is_tensor(node) is not False

    def is_torch_function(self, call: Call) -> bool:
        """Written with torch's namespace, or with none and not the project's own."""
        is_plain = not (call.namespace or call.receiver)
        return call.in_torch_namespace or (
            is_plain and not self.defines(call.name) and not self.names.lookup(call.name_node)
        )

    def is_torch_call(self, call: Call) -> bool:
        """Whether it can be one of torch's functions, or a method of a tensor."""
        return self.may_be_tensor(call.receiver) or self.is_torch_function(call)

    def call(self, node: Node | None, *names: str) -> Call | None:
        """`node` as a call, if it is one and has one of `names` (where any are given)."""
        call = self.calls.get(node.bare) if node else None
        return call if call and (not names or call.name in names) else None

    def call_on(self, node: Node, *names: str) -> Call | None:
        """The call whose receiver is `node`."""
        node = node.grouped
        call = self.call(node.parent.parent if node.parent else None, *names)
        return call if call and call.receiver is node else None

    def call_with(self, node: Node, *names: str) -> Call | None:
        """The call that has `node` as an argument."""
        node = node.grouped
        call = self.call(node.parent.parent if node.parent else None, *names)
        return call if call and node in call.args else None

    def call_named_by(self, name: Node) -> Call | None:
        call = self.call(with_namespace(name).parent)
        return call if call and call.name_node is name else None

    def chain(self, node: Node) -> Iterator[Call]:
        """The calls of `a.f().g()`, last first."""
        call = self.call(node)
        while call:
            yield call
            call = self.call(call.receiver)

    def text(self, node: Node) -> str:
        """The node on one line, for a message."""
        text = " ".join(node.text.replace("\\\n", " ").split())
        return text if len(text) <= 48 else text[:45] + "..."
