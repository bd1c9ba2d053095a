"""Whether the owner of a `.data` is a tensor. Data sets, options, arrays and packed sequences have one too."""

import ast
import re

from codemods.autograd.history import CONVERSIONS
from codemods.searching import is_named_in
from migrate.facts import TORCH_ONLY
from migrate.rewrite import Code, Project
from migrate.rewrite.usage import definition

OF_A_LAYER = re.compile(r"(weight|bias|grad|running_(mean|var))(_\w+)?")
# An array or a packed sequence has none of these. `size` counts only as a method.
OF_TENSORS_ALONE = (TORCH_ONLY | {"size", "dim", "backward", "detach", "clone", "eq", "ne", "new", "numpy"}) - {
    "cuda", "cpu", "to", "float", "double", "half", "long", "int", "byte",
}  # fmt: skip


def is_data_of_a_tensor(code: Code, node: ast.Attribute) -> bool:
    owner, known = node.value, code.of(node.value)
    if not known.all(lambda value: value.is_tensor or value.is_unknown or value.is_number):
        return False
    if known.has_tensor and not known.is_assumed and not known.any(lambda value: value.is_unknown):
        return True
    if isinstance(owner, ast.Attribute):
        return bool(OF_A_LAYER.fullmatch(owner.attr))
    if isinstance(owner, ast.Name) and any(_is_used_as_one(code, each) for each in code.source.scopes.mentions(owner)):
        return True
    return not code.project.survey(_has_other_data) and _is_computed(code, owner) and _is_not_a_buffer(code, node)


def _is_used_as_one(code: Code, name: ast.Name) -> bool:
    parent = code.parent(name)
    if isinstance(loop := code.statement(name), ast.For) and isinstance(name.ctx, ast.Store):
        return bool(code.call(loop.iter, "parameters", "named_parameters")) or ast.unparse(loop.iter).endswith(
            "['params']"
        )
    if isinstance(parent, ast.Attribute):
        return parent.attr in ("grad", "requires_grad", "is_cuda") or bool(code.call_on(name, *OF_TENSORS_ALONE))
    call = code.call(parent)
    return bool(
        call and call.is_from("torch", "torch.nn.functional") and call.name not in ("save", "load", "is_tensor")
    )


def _is_computed(code: Code, owner: ast.expr) -> bool:
    """Whether it is an argument or the result of a call, and no library's object."""
    while isinstance(owner := definition(code, owner), ast.Subscript):
        owner = owner.value
    if call := code.call(owner):
        return not call.library or call.is_from("torch", "torch.nn.functional", "builtins")
    return not isinstance(owner, ast.Attribute) and not re.search(
        r"set|self|arg|opt|conf|cfg", getattr(owner, "id", "")
    )


def _is_not_a_buffer(code: Code, node: ast.Attribute) -> bool:
    """Whether the `.data` is used as a tensor, as an array's or a library object's is not."""
    parent = code.parent(node)
    if code.of(node.value).has_tensor or isinstance(parent, ast.BinOp | ast.AugAssign):
        return True
    if isinstance(parent, ast.Subscript) and parent.value is node:
        return False
    call = code.call(parent)
    is_given_to_torch = bool(call and (call.library or "").startswith("torch.") and call.name not in ("save", "load"))
    return is_given_to_torch or bool(
        code.call_on(node, *TORCH_ONLY, *OF_TENSORS_ALONE, *CONVERSIONS, "max", "sum", "div")
    )


def _has_other_data(project: Project) -> bool:
    """Whether something other than a tensor can have a tensor as its `data`."""
    for source, code in project.files.items():
        stores = (node for node in source.named(ast.Attribute, "data") if isinstance(node.ctx, ast.Store))
        if any(getattr(node.value, "id", "") == "self" for node in stores):
            return True
        if any(function.name == "data" for function in source.all(ast.FunctionDef)):
            return True
        if any(call.name == "namedtuple" and "data" in ast.unparse(call.node) for call in code.calls.values()):
            return True
    return is_named_in(project, "PackedSequence", "pack_padded_sequence", "pack_sequence", "torchtext", "chainer")
