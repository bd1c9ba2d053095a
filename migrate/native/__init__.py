"""The interface that C++ and CUDA codemods are written against. Importing it does not import tree-sitter."""

from migrate.native.calls import Call
from migrate.native.code import NativeCode, NativeProject
from migrate.native.editor import Part
from migrate.native.names import Declaration
from migrate.native.nodes import Node
from migrate.native.rule import NativeRule

__all__ = ["Call", "Declaration", "NativeCode", "NativeProject", "NativeRule", "Node", "Part"]
