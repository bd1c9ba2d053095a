"""Whether an expression is a tensor: yes, no, or None where the source does not show it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from migrate.native.calls import Call
from migrate.native.names import Declaration
from migrate.native.nodes import Node

if TYPE_CHECKING:
    from migrate.native.code import NativeCode

LONGEST_CHAIN = 40
TENSOR = r"(?:::)?(?:at::|torch::|(?:torch::)?autograd::)?(?:Tensor|Variable)"
TENSOR_LIST = re.compile(rf"(?:\w+::)*(?:TensorList|variable_list|(?:vector|ArrayRef|array)<(?:const)?{TENSOR}[,>].*)")
NOT_A_TENSOR = re.compile(
    r"size|sizes|stride|strides|dim|ndimension|numel|type|scalar_type|dtype|device|get_device|options|layout|item"
    r"|data_ptr|storage|defined|equal|element_size|toString|is_\w+|toC[A-Z]\w+|to[A-Z]\w+Data|\w*accessor\d*"
    r"|[A-Z]\w*|get[A-Z_]\w*|globalContext|ceil_div"
)
# These give a tuple, at least when they are given a dimension.
PAIRS = ("max", "min", "sort", "topk", "median", "mode", "kthvalue")
SEVERAL = ("chunk", "split", "unbind")
ELEMENT = ("at", "front", "back")
LITERALS = ("number_literal", "string_literal", "char_literal", "true", "false", "initializer_list")


def is_tensor(code: NativeCode, node: Node | None, depth: int = 0) -> bool | None:
    if node is None or depth > LONGEST_CHAIN:
        return None
    node, depth = node.bare, depth + 1
    if node.type in LITERALS:
        return False
    if call := code.call(node):
        return _returns_tensor(code, call, depth)
    if node.type == "subscript_expression":
        whole = node.field("argument")
        return True if _is_tensor_list(code, whole) or is_tensor(code, whole, depth) else None
    if node.type in ("binary_expression", "unary_expression", "pointer_expression"):
        answers = {is_tensor(code, part, depth) for part in node.parts}
        return True if True in answers else False if answers == {False} and node.operator != "*" else None
    return _agreed([_declares_tensor(code, found, depth) for found in code.declarations_of(node)])


def _agreed(answers: list[bool | None]) -> bool | None:
    return answers[0] if len(set(answers)) == 1 else None


def _declares_tensor(code: NativeCode, declaration: Declaration, depth: int) -> bool | None:
    name = declaration.type.compact
    if declaration.is_auto:
        if declaration.node.type == "for_range_loop":
            return _is_tensor_list(code, declaration.node.field("right")) or None
        return is_tensor(code, declaration.initial, depth)
    if code.defines_class(name):
        return False
    if re.fullmatch(TENSOR, name):
        return True
    if re.search(rf"<(const)?{TENSOR}>", name):  # a smart pointer or an optional passes calls on
        return False if TENSOR_LIST.fullmatch(name) else None
    # Any other plain name may be an alias or a template parameter.
    return False if declaration.type.type != "type_identifier" or name in ("Mat", "Device", "Scalar") else None


def _is_tensor_list(code: NativeCode, node: Node | None) -> bool:
    found = code.declarations_of(node) if node else []
    return bool(found) and all(TENSOR_LIST.fullmatch(declaration.type.compact) for declaration in found)


def _returns_tensor(code: NativeCode, call: Call, depth: int) -> bool | None:
    if call.namespace == "std" and call.name == "get":
        return True if call.args and code.call(code.names.origin(call.args[0]), *PAIRS) else None
    if call.name in ELEMENT and _is_tensor_list(code, call.receiver):
        return True
    if call.receiver and (call.name in ("device", "options") or code.call(call.receiver, "type")):
        return call.name in ("tensor", "zeros", "ones", "tensorFromBlob")
    if call.namespace in ("at", "torch") or (call.receiver and is_tensor(code, call.receiver, depth)):
        if call.name in SEVERAL or (call.name in PAIRS and len(call.operands) > 1):
            return None
        return not (NOT_A_TENSOR.fullmatch(call.name) or (call.name == "data" and call.template))
    if call.receiver or call.namespace:
        return None
    functions = [found for found in code.visible(call.name) if found.is_function]
    return _agreed([_declares_tensor(code, found, depth) for found in functions])
