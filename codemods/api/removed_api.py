import ast

from codemods.api.receivers import may_be_torch
from codemods.importing import listed_part
from codemods.registered import follow_registry
from migrate.differences import Removed, entries
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, review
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
    also_cured_by=("renamed-api", "dead-import"),
)
follow_registry(rule)

TENSOR_MODULE = "the module torch.tensor is gone; import Tensor from torch"
ADVICE = {entry.name: entry.advice for entry in entries(Removed) if entry.name.startswith("torch.")}
NEED_IMPORT = ("torch.cuda.comm", "torch.nn.backends")
METHODS = {
    "reinforce": "use torch.distributions and log_prob",
    "pstrf": "there is no pivoted Cholesky",
    "use_running_stats": "pass track_running_stats=True to the layer",
    "cat": "use torch.cat",
}


@rule.on(ast.Import, ast.ImportFrom)
def tensor_module(code: Code, node: ast.Import | ast.ImportFrom) -> Answer:
    """It has no entry, since its name is that of a function today."""
    names = {alias.name for alias in node.names}
    is_used = "torch.tensor" in names or (getattr(node, "module", "") == "torch.tensor" and names != {"Tensor"})
    return review(node, TENSOR_MODULE) if is_used and not is_guarded(code.source, node) else None


@rule.on(ast.Attribute, only=lambda known: known.name in (*NEED_IMPORT, "torch.autograd.variable"))
def attribute(code: Code, node: ast.Attribute) -> Answer:
    name = code.facts.name(node)
    if code.facts.name(code.parent(node)) in ADVICE:
        return None
    if name in NEED_IMPORT and not any(name in ast.unparse(line) for line in code.source.all(ast.Import)):
        return review(node, f"importing torch no longer loads this; add `import {name}`")
    if name == "torch.autograd.variable" and getattr(code.parent(node), "func", None) is node:
        return review(node, "the function torch.autograd.variable is gone; use torch.tensor")
    return None


@rule.on_call(*METHODS)
def method(code: Code, call: CallSite) -> Answer:
    if not call.is_method:
        return None
    if call.name in ("reinforce", "use_running_stats") and code.release and not call.is_ours:
        is_gone = True
    elif call.name == "cat" and not code.of(call.receiver).has_tensor:
        is_gone = False  # the function of a module that was passed in
    else:
        is_gone = may_be_torch(code, call)
    return review(call.node, f"the method {call.name} is gone; {METHODS[call.name]}") if is_gone else None


@rule.on_call("import_module", "__import__")
def imported_by_name(code: Code, call: CallSite) -> Answer:
    name = code.of(call.arg(0, "name")).const
    if not call.is_from("importlib", "builtins") or not isinstance(name, str) or is_guarded(code.source, call.node):
        return None
    if name == "torch.tensor":
        return review(call.node, TENSOR_MODULE)
    gone = listed_part(name, ADVICE)
    return review(call.node, f"{gone} is gone; {ADVICE[gone]}") if gone else None


@rule.harmless_if
def has_a_fallback(code: Code, node: ast.AST) -> bool:
    return is_guarded(code.source, node)
