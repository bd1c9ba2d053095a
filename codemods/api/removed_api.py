import ast

from codemods.api.receivers import may_be_torch
from codemods.importing import is_unused, listed_part
from migrate.facts import Kind
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.python2 import is_guarded

rule = Rule(
    "removed-api",
    "Report what is gone with no direct successor, and drop unused imports of it",
    why="These names no longer exist, and no edit gives the same behaviour. The finding names the way forward.",
    before="""
        from torch.utils.serialization import load_lua
        weights = load_lua('vgg.t7')
    """,
    releases=ALWAYS,
    also_cured_by=("renamed-api", "embedding-arguments", "dead-import"),
)

INTERNAL = "it was internal"
LUA = "Lua files can no longer be read; convert them once with the torchfile package"
TENSOR_MODULE = "the module torch.tensor is gone; import Tensor from torch"
REMOVED = {
    "torch._six": "use the standard library",
    "torch._thnn": INTERNAL,
    "torch.legacy": "rewrite it with torch.nn and torch.optim",
    "torch.nn._functions": INTERNAL,
    "torch.nn.backends.thnn": INTERNAL,
    "torch.utils.trainer": "write the training loop out",
    "torch.utils.serialization.load_lua": LUA,
    "torch.utils.serialization.read_lua_file": LUA,
    "torch.utils.serialization.T7Reader": LUA,
    "torch.autograd.StochasticFunction": "use torch.distributions and log_prob",
    "torch.autograd.stochastic_function": "use torch.distributions and log_prob",
    "torch.pstrf": "there is no pivoted Cholesky",
    "torch.optim.sparse_adam": "use torch.optim.SparseAdam",
    "torch.nn.functional.AffineGridGenerator": "use affine_grid with align_corners=True",
    "torch.nn.functional.GridSampler": "use grid_sample with align_corners=True",
    "torch.nn.functional.Bilinear": "use bilinear",
    "torch.nn.functional.Col2Im": "use fold",
    "torch.nn.functional.Im2Col": "use unfold",
    "torch.nn.functional.ConstantPadNd": "use pad",
    "torch.nn.parallel.distributed_c10d": "use DistributedDataParallel",
    "torch.nn.parallel.distributed_cpu": "use DistributedDataParallel",
    "torch.nn.utils.rnn.PackPadded": "use pack_padded_sequence",
    "torch.utils.data.dataloader.DataLoaderIter": "use iter(loader)",
    "torch.utils.data.dataloader.int_classes": "use int",
    "torch.utils.data.dataloader.string_classes": "use (str, bytes)",
    "torch.utils.data.dataloader.numpy_type_map": INTERNAL,
    "torch.utils.data.dataloader.pin_memory_batch": INTERNAL,
}
NEED_IMPORT = ("torch.cuda.comm", "torch.nn.backends")
METHODS = {
    "reinforce": "use torch.distributions and log_prob",
    "pstrf": "there is no pivoted Cholesky",
    "conv_tbc": "use torch.conv_tbc",
    "use_running_stats": "pass track_running_stats=True to the layer",
    "ones_like": "use torch.ones_like",
    "zeros_like": "use torch.zeros_like",
    "cat": "use torch.cat",
}


def removal(name: str) -> str | None:
    """The message for `name`, if it or a module that holds it is gone."""
    name = listed_part(name, REMOVED)
    return f"{name} is gone; {REMOVED[name]}" if name else None


@rule.on(ast.Import, ast.ImportFrom)
def imported(code: Code, node: ast.Import | ast.ImportFrom) -> Answer:
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    if getattr(node, "level", 0) or any(isinstance(parent, ast.Try) for parent in code.ancestors(node)):
        return None
    if prefix == "torch.tensor." or [alias.name for alias in node.names] == ["torch.tensor"]:
        return review(node, TENSOR_MODULE)
    gone = [message for alias in node.names if (message := removal(prefix + alias.name))]
    if not gone:
        return None
    if len(gone) == len(node.names) and is_unused(code, node):
        return fixed(node, f"{gone[0].partition(';')[0]}, and nothing uses this import", code.edit.delete(node))
    return review(node, gone[0])


@rule.on(ast.Attribute, named=["_backend"])
def backend(code: Code, node: ast.Attribute) -> Answer:
    if ast.unparse(code.parent(node)).endswith("Embedding") or not code.release:
        return None
    is_torch = code.of(node.value).all(lambda value: value.kind is Kind.OBJECT or value.is_unknown)
    return review(node, "modules no longer have a _backend; use torch.nn.functional") if is_torch else None


@rule.on(ast.Attribute, only=lambda known: known.name in (*NEED_IMPORT, *REMOVED, "torch.autograd.variable"))
def attribute(code: Code, node: ast.Attribute) -> Answer:
    name = code.facts.name(node)
    if name in NEED_IMPORT and not any(name in ast.unparse(line) for line in code.source.all(ast.Import)):
        return review(node, f"importing torch no longer loads this; add `import {name}`")
    if name == "torch.autograd.variable" and getattr(code.parent(node), "func", None) is node:
        return review(node, "the function torch.autograd.variable is gone; use torch.tensor")
    if (
        name in REMOVED
        and not name.startswith(("torch._six", "torch.utils.data.dataloader."))
        and not removal(code.facts.name(node.value) or "")
    ):
        return review(node, removal(name) or "")
    return None


@rule.on_call(*METHODS)
def method(code: Code, call: CallSite) -> Answer:
    if not call.is_method:
        return None
    if call.name in ("reinforce", "use_running_stats") and code.release and not call.is_ours:
        is_gone = True
    elif call.name in ("ones_like", "zeros_like", "cat") and not code.of(call.receiver).has_tensor:
        # With a tensor as its argument, this is the function of a module that was passed in, such as NumPy.
        is_gone = not call.args and not call.node.keywords and call.name != "cat" and may_be_torch(code, call)
    else:
        is_gone = may_be_torch(code, call)
    return review(call.node, f"the method {call.name} is gone; {METHODS[call.name]}") if is_gone else None


@rule.on_call("import_module", "__import__")
def imported_by_name(code: Code, call: CallSite) -> Answer:
    name = code.of(call.arg(0, "name")).const
    if not call.is_from("importlib", "builtins") or not isinstance(name, str) or is_guarded(code.source, call.node):
        return None
    message = TENSOR_MODULE if name == "torch.tensor" else removal(name)
    return review(call.node, message) if message else None


@rule.harmless_if
def has_a_fallback(code: Code, node: ast.AST) -> bool:
    return is_guarded(code.source, node)
