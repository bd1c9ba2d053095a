"""The interface that C++ and CUDA codemods are written against. Importing it does not import tree-sitter."""

from migrate.native.calls import Call, last_name, with_namespace
from migrate.native.code import NativeCode, NativeProject
from migrate.native.discover import TH_HEADER
from migrate.native.editor import Part
from migrate.native.includes import CUDA_CONTEXT, header_of
from migrate.native.names import Declaration
from migrate.native.nodes import Node
from migrate.native.rule import NativeRule
from migrate.sources.source import LARGEST_FILE, Span

__all__ = [
    "CUDA_CONTEXT", "LARGEST_FILE", "TH_HEADER", "Call", "Declaration", "NativeCode", "NativeProject", "NativeRule",
    "Node", "Part", "Span", "header_of", "last_name", "with_namespace",
]  # fmt: skip
