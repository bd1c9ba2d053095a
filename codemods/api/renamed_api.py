import ast

from codemods.api.receivers import is_own_attribute
from codemods.registered import follow_registry
from migrate.facts import Kind
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.python2 import is_guarded

rule = Rule(
    "renamed-api",
    "Use today's name for something that is deprecated or has moved",
    why="These do what they did, under another name.",
    before="nn.init.xavier_uniform(nn.Linear(2, 2).weight)",
    after="nn.init.xavier_uniform_(nn.Linear(2, 2).weight)",
    releases=ALWAYS,
    also_cured_by=("removed-api",),
)

follow_registry(rule)

METHODS = {"masked_copy": "masked_scatter", "masked_copy_": "masked_scatter_", "ger": "outer"}
# Attributes of library objects.
ATTRIBUTES = {
    ("torch.distributions.Normal", "std"): "stddev",
    ("torch.utils.data.TensorDataset", "data_tensor"): "tensors[0]",
    ("torch.utils.data.TensorDataset", "target_tensor"): "tensors[1]",
    ("torch.utils.data.ConcatDataset", "cummulative_sizes"): "cumulative_sizes",
}


@rule.on(ast.Attribute, named=[name for _, name in ATTRIBUTES])
def attribute(code: Code, node: ast.Attribute) -> Answer:
    owner = code.of(node.value).one
    new = ATTRIBUTES.get((owner.const, node.attr)) if owner.kind is Kind.OBJECT else None
    if not new or not isinstance(node.ctx, ast.Load):
        return None
    return fixed(node, f"{node.attr} is {new} today", code.edit.rename(node, new))


@rule.on(ast.Attribute, named=["saved_variables"])
def saved_variables(code: Code, node: ast.Attribute) -> Answer:
    method = code.scope(node)
    if getattr(method, "name", "") != "backward" or is_own_attribute(code, node.attr):
        return None
    return fixed(node, "saved_variables is saved_tensors today", code.edit.rename(node, "saved_tensors"))


@rule.on_call(*METHODS)
def method(code: Code, call: CallSite) -> Answer:
    if not call.is_method or not code.tensor(call):
        return None
    return fixed(
        call.node, f"{call.name} is {METHODS[call.name]} today", code.edit.rename(call.node.func, METHODS[call.name])
    )


@rule.harmless_if
def imports_a_module(code: Code, node: ast.AST) -> bool:
    """The modules of `torch.optim` are no longer its attributes, and can still be imported."""
    is_import = isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and node.module == "torch.optim")
    return is_import or is_guarded(code.source, node)


@rule.on_unanswered
@rule.on(ast.Attribute, named=["sparse_adam"])
def module_of_optimizer(code: Code, node: ast.AST) -> Answer:
    member = code.parent(node)
    if not isinstance(node, ast.Attribute) or code.facts.name(node.value) != "torch.optim":
        return None
    if not isinstance(member, ast.Attribute) or member.attr.lower() != node.attr.replace("_", ""):
        return review(node, f"{node.attr} is no longer an attribute of torch.optim; import from it")
    edit = code.edit.replace(node, "{package}", package=node.value)
    return fixed(node, f"torch.optim.{node.attr}.{member.attr} is torch.optim.{member.attr} today", edit)
