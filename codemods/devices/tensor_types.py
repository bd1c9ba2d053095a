"""`torch.cuda.FloatTensor` and its kin: called, passed on, or named in a string."""

import ast
import re

from codemods.devices.moves import NEEDS_GPU
from codemods.devices.target import HAS_GPU, Target, has_gpu_early, or_else
from migrate.facts import Kind
from migrate.rewrite import Answer, CallSite, Code, Edit, Project, Span, fixed

CUDA_TYPE = re.compile(r"torch\.cuda\.((?:sparse\.)?[A-Z][a-z]+Tensor)")
# ByteTensor is left out: it must keep its name for the rules that turn a mask into a BoolTensor.
DTYPES = {
    "FloatTensor": "float32", "DoubleTensor": "float64", "HalfTensor": "float16", "LongTensor": "int64",
    "IntTensor": "int32", "ShortTensor": "int16", "CharTensor": "int8",
}  # fmt: skip


def spelled_type(code: Code, node: ast.AST) -> str | None:
    """`FloatTensor`, if `node` names the GPU's type outright and not through a variable."""
    if isinstance(node, ast.Constant):
        name = node.value if isinstance(node.value, str) else None
    else:
        root = node
        while isinstance(root, ast.Attribute):
            root = root.value
        is_outright = isinstance(root, ast.Name) and not code.edit.style.is_variable(root.id)
        name = code.facts.name(node) if is_outright and _is_imported(code, root, node) else None
    found = CUDA_TYPE.fullmatch(name or "")
    return found[1] if found else None


def _is_imported(code: Code, root: ast.AST, node: ast.AST) -> bool:
    """From torch, since a variable of another of the project's files is ported where it is set."""
    if root is not node:
        return (code.facts.name(root) or "").startswith("torch")
    imports = (line for line in code.source.all(ast.ImportFrom) if (line.module or "").startswith("torch.cuda"))
    return any((alias.asname or alias.name) == getattr(node, "id", "") for line in imports for alias in line.names)


def tensor_type(code: Code, node: ast.expr) -> Answer:
    if (name := spelled_type(code, node)) is None:
        return None
    parent = code.parent(node)
    call = code.call(code.parent(parent) if isinstance(parent, ast.keyword) else parent)
    if call and call.node.func is node:
        return fixed(node, NEEDS_GPU, *(_constructed(code, call, name) or _either(code, node, name, HAS_GPU)))
    if call and call.name == "type" and call.is_method:
        return fixed(node, NEEDS_GPU, *(_cast(code, call, name) or _either(code, node, name, HAS_GPU)))
    if call and (call.name in ("isinstance", "issubclass") or (isinstance(node, ast.Constant) and not _sets(call))):
        return None
    if isinstance(parent, ast.Tuple | ast.Dict) and _is_set_from(code, node, parent):
        parent = code.parent(parent)
    if call or isinstance(parent, ast.Assign | ast.Return | ast.arguments | ast.IfExp):
        return fixed(node, NEEDS_GPU, *_either(code, node, name, has_gpu_early(code)))
    return None


def _is_set_from(code: Code, node: ast.expr, group: ast.Tuple | ast.Dict) -> bool:
    """Other groups of types serve `isinstance`, or are looked up by type."""
    assignment = code.parent(group)
    if isinstance(group, ast.Dict):
        return node in group.values and not any(spelled_type(code, key) for key in group.keys if key)
    return isinstance(assignment, ast.Assign) and isinstance(assignment.targets[0], ast.Tuple)


def _sets(call: CallSite) -> bool:
    return call.is_ours or call.name in ("set_default_tensor_type", "add_argument")


def _either(code: Code, node: ast.expr, name: str, test: str) -> list[Edit]:
    if isinstance(node, ast.Constant):
        return [or_else(code, node, f"'torch.{name}'", test)]
    if not isinstance(node, ast.Attribute):
        return [or_else(code, node, f"{{torch}}.{name}", test)]
    # The last name is taken from the source, so that another rule's edit of it reaches both sides.
    end = code.source.span(node).end
    template = f"{{it}} if {test} else {{torch}}.{name.removesuffix(node.attr)}{{last}}"
    return [code.edit.wrap(node, template, last=Span(end - len(node.attr), end))]


def _constructed(code: Code, call: CallSite, name: str) -> list[Edit] | None:
    """None where the argument may be a tensor on the GPU, which the CPU's type refuses."""
    node, card = call.node, call.keyword("device")
    if card and len(node.keywords) == 1:
        target = Target(code, node, has_card=True)
        on_cpu = ", ".join(f"{{arg{number}}}" for number in range(len(node.args)))
        slots = {f"arg{number}": argument for number, argument in enumerate(node.args)}
        template = f"{{torch}}.{name}({on_cpu}).to({target.name}({{card}}))"
        return [target.defined(code.edit.replace(node, template, card=card.value, **slots))]  # type: ignore[arg-type]
    if node.keywords or name.startswith("sparse."):
        return None
    target = Target(code, node)
    if name in DTYPES and node.args and all(_is_size(code, each, len(node.args)) for each in node.args):
        options = code.edit.add_argument(node, f"dtype={{torch}}.{DTYPES[name]}, device={target.spelled}")
        return [code.edit.replace(node.func, "{torch}.empty"), target.defined(options)]
    holds_data = (Kind.LIST, Kind.TUPLE, Kind.ARRAY, Kind.NUMBER)
    if len(node.args) == 1 and not code.of(node.args[0]).all(lambda value: value.kind in holds_data):
        return None
    if not isinstance(node.func, ast.Attribute):
        return None
    moved = target.defined(code.edit.append(node, f".to({target.spelled})"))
    return [code.edit.replace(node.func.value, "{torch}"), moved]


def _is_size(code: Code, node: ast.expr, among: int) -> bool:
    if isinstance(node, ast.Starred):
        return False
    is_shape = code.call(node, "size") or (isinstance(node, ast.Attribute) and node.attr == "shape")
    if among == 1 and isinstance(node, ast.Attribute) and not code.of(node.value).all(lambda value: value.is_tensor):
        is_shape = False  # NumPy's shape is a plain tuple, which was taken as data
    return among > 1 or bool(is_shape) or code.of(node).all(lambda value: value.is_number)


def _cast(code: Code, call: CallSite, name: str) -> list[Edit] | None:
    """`type` leaves a tensor on its card and `to` takes it to the current one, so this needs there to be one card."""
    if name not in DTYPES or len(call.args) != 1 or call.node.keywords or code.project.survey(_names_cards):
        return None
    if not code.of(call.receiver).all(lambda value: value.is_tensor or value.is_unknown):
        return None
    target = Target(code, call.node)
    span = code.source.span(call.args[0])
    dtype = code.edit.replace(call.args[0], f"{{torch}}.{DTYPES[name]}")
    placed = Edit(code.source, span, (f"{target.spelled}, ", *dtype.parts), dtype.needs)
    return [code.edit.rename(call.node.func, "to"), target.defined(placed)]


def _names_cards(project: Project) -> bool:
    with_card = any(call.arg(0, "device", "device_id") for _, call in project.calls("cuda"))
    return with_card or any(re.search(r"set_device|cuda\.device|cuda:|device_ids", s.text) for s in project.files)
