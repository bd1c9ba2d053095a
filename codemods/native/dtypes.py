"""The dtype that an expression asks for by name."""

import re

from migrate.native import Call, NativeCode, Node

CONVERSIONS = ("to", "toType")
MAKERS = re.compile(r"(new_)?(zeros|ones|empty|full)(_like)?|arange|tensor|randint|randperm|from_blob")
DTYPE = re.compile(r"k(Byte|Char|Short|Int|Long|Half|Float|Double|Bool|U?Int\d+|Float\d+|[UIF]\d+)")


def named_dtype(code: NativeCode, call: Call) -> Node | None:
    """The `kByte` or `ScalarType::Byte` of a factory or a conversion; the last, which wins."""
    if not (call.name in CONVERSIONS or MAKERS.fullmatch(call.name)) or not code.is_torch_call(call):
        of_type = call.receiver if MAKERS.fullmatch(call.name) and code.call(call.receiver) else None
        return last_dtype([of_type]) if of_type else None
    of_type = call.receiver if code.call(call.receiver, "CPU", "CUDA", "toScalarType") else None
    return last_dtype([of_type] if of_type else [code.names.origin(argument) for argument in call.args])


def last_dtype(nodes: list[Node]) -> Node | None:
    words = (word for node in nodes for word in node.walk() if word.type == "identifier")
    names = [word for word in words if DTYPE.fullmatch(word.text) or is_enumerator(word)]
    return names[-1] if names else None


def is_enumerator(word: Node) -> bool:
    return word.role == "name" and word.parent is not None and word.parent.compact.startswith("ScalarType::")
