"""Tensors that old torch brought from the GPU to the CPU by itself. Only a run shows where a tensor is."""

import ast

from migrate.rewrite import Answer, Code, Rule, fixed

gpu_to_numpy = Rule(
    "gpu-to-numpy",
    "Bring a tensor to the CPU before NumPy reads it",
    why="""NumPy, and libraries such as Matplotlib and scikit-learn, could be given a tensor on the GPU, which was
    copied for them. Today that raises. It takes `--run` to find this.""",
    before="scores = np.array(torch.rand(3).cuda())",
    after="scores = np.array(torch.rand(3).cuda().cpu())",
    needs_run=True,
)

mixed_devices = Rule(
    "mixed-devices",
    "Bring operands to one device where old torch did so itself",
    why="""A tensor on the CPU could be indexed by one on the GPU, in 0.4 it could meet a 0-dim one there, and in 0.3
    a constructor took a tensor from either device. Today these raise. It takes `--run` to find this.""",
    before="best = torch.rand(3)[torch.LongTensor([0, 2]).cuda()]",
    after="best = torch.rand(3)[torch.LongTensor([0, 2]).cuda().cpu()]",
    needs_run=True,
)


@gpu_to_numpy.on_relied(ast.Call)
def arguments(code: Code, node: ast.Call) -> Answer:
    call = code.call(node)
    if call is None or not call.library or call.library.startswith("torch"):
        return None
    message = "a tensor on the GPU was copied for NumPy, which raises today"
    edits = []
    for given in [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg not in (None, "out"))]:
        known = code.of(given)
        if _needs_a_move(code, given):
            edits.append(code.edit.append(given, ".cpu()"))
        elif known.all(lambda value: value.is_sequence) and code.facts.elements(known).all(
            lambda value: value.is_tensor
        ):
            edits.append(code.edit.wrap(given, "[item.cpu() for item in {it}]"))
    return fixed(node, message, *edits) if edits else None


@gpu_to_numpy.on_relied(ast.Subscript)
@mixed_devices.on_relied(ast.Subscript)
def indices(code: Code, node: ast.Subscript) -> Answer:
    """An index on the CPU suits every tensor and array."""
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    edits = [code.edit.append(part, ".cpu()") for part in parts if _needs_a_move(code, part)]
    message = "an index on the GPU was moved to the CPU, and raises today"
    return fixed(node, message, *edits) if edits else None


def _needs_a_move(code: Code, node: ast.expr) -> bool:
    is_tensor = code.of(node).all(lambda value: value.is_tensor and not value.was_number)
    return is_tensor and not isinstance(node, ast.Starred) and not code.call(node, "cpu")
