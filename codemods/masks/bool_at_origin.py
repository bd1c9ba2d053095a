"""Find the uint8 masks that can simply be made as bool, so that one edit serves all their uses."""

import ast
from collections import defaultdict

from codemods.masks.consumers import must_be_bool
from migrate.rewrite import Code, Edit, Project
from migrate.rewrite.usage import assigned_value, indexed_by

# These give the same on bool as on bytes of 0 and 1.
SAME_ON_BOOL = (
    "view", "reshape", "transpose", "t", "permute", "contiguous", "expand", "expand_as", "unsqueeze", "squeeze",
    "repeat", "narrow", "clone", "cuda", "cpu", "to", "detach", "index_select", "float", "double", "long", "int",
    "type_as", "size", "dim", "numel", "nonzero", "any", "all", "zero_", "triu", "tril",
)  # fmt: skip


def made_as_bool(project: Project) -> dict[ast.AST, Edit]:
    """For each `.byte()` or `ByteTensor(...)` that can be changed, the edit."""
    places: dict[ast.AST, list[tuple[Code, ast.expr]]] = defaultdict(list)
    for code in project.files.values():
        for node, known in zip(code.source.nodes, code.facts.of_each(code.source.nodes), strict=True):
            if known.origins and isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store):
                for origin in known.where(lambda value: value.is_byte).origins:
                    places[origin].append((code, node))
    edits = {}
    for origin, uses in places.items():
        home = next((code for code, node in uses if node is origin), None)
        needed = any(must_be_bool(code, node) or is_write_index(code, node) for code, node in uses)
        if home and needed and all(suits_bool(*use) for use in uses) and (edit := as_bool(home, origin)):
            edits[origin] = edit
    return edits


def as_bool(code: Code, origin: ast.AST) -> Edit | None:
    call = code.call(origin)
    if call and call.name == "ByteTensor" and call.library:
        return code.edit.rename_function(call.node.func, call.library.replace("Byte", "Bool"))
    if call and call.name == "byte":
        # 0.5 was 0 as a byte, and is true as a bool.
        whole = code.of(call.receiver).all(lambda value: value.is_integer_tensor) or is_filled(code, call.receiver)
        return code.edit.rename(call.node.func, "bool") if whole else None
    return None


def is_filled(code: Code, node: ast.expr | None) -> bool:
    """Whether it holds only zeros and ones by the way it was made."""
    call = code.call(node)
    if call and call.name in ("Variable", "triu", "tril", "cuda", "to", "zero_"):
        return call.name == "zero_" or is_filled(code, call.receiver or call.arg(0))
    return bool(call and call.name in ("zeros", "ones", "eye"))


def is_write_index(code: Code, node: ast.expr) -> bool:
    subscript = indexed_by(code, node)
    return subscript is not None and isinstance(subscript.ctx, ast.Store)


def suits_bool(code: Code, node: ast.expr) -> bool:
    """Whether this use is the same for bool, or only hands the mask on to where it can be followed."""
    parent = code.parent(node)
    if must_be_bool(code, node) or code.call_on(node, *SAME_ON_BOOL):
        return True
    if subscript := indexed_by(code, node):
        return code.of(subscript.value).all(lambda value: value.is_tensor)
    if isinstance(parent, ast.Subscript):
        stored = assigned_value(code, parent)
        return not isinstance(code.parent(parent), ast.AugAssign) and (
            stored is None or code.of(stored).const in (0, 1)
        )
    if isinstance(parent, ast.Assign):
        return not any(isinstance(target, ast.Subscript) for target in parent.targets)
    if isinstance(parent, ast.Attribute):
        return parent.attr in ("data", "shape")
    call = code.call(code.parent(parent) if isinstance(parent, ast.keyword) else parent)
    if call:
        return call.is_ours or call.name in ("Variable", "register_buffer", "expand_as", "view_as")
    return isinstance(parent, ast.Tuple | ast.Return | ast.IfExp | ast.Expr)
