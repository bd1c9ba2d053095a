import ast

from migrate.facts import Kind
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed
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

INITIALISERS = (
    "uniform", "normal", "constant", "eye", "dirac", "xavier_uniform", "xavier_normal", "kaiming_uniform",
    "kaiming_normal", "orthogonal", "sparse",
)  # fmt: skip
RENAMED = {
    **{f"torch.nn.init.{name}": f"torch.nn.init.{name}_" for name in INITIALISERS},
    **{
        f"torch.{module}.Variable": "torch.autograd.Variable" for module in ("nn.functional", "nn.init", "nn.utils.rnn")
    },
    **{f"torch.utils.data.distributed.{name}": f"torch.distributed.{name}" for name in ("get_rank", "get_world_size")},
    "torch.nn.utils.clip_grad_norm": "torch.nn.utils.clip_grad_norm_",
    "torch.nn.functional.upsample": "torch.nn.functional.interpolate",
    "torch.nn.NLLLoss2d": "torch.nn.NLLLoss",
    "torch.cuda.device_ctx_manager": "torch.cuda.device",
    "torch.utils.model_zoo.HASH_REGEX": "torch.hub.HASH_REGEX",
    "torch.bernoulli_": "torch.Tensor.bernoulli_",
    "torch.pin_memory": "torch.Tensor.pin_memory",
    "torch.zero": "torch.Tensor.zero_",
    "torch.utils.data.dataloader.int_classes": "int",
    "torch.utils.data.dataloader.string_classes": "(str, bytes)",
    "torch.utils.data.dataloader.DataLoaderIter": "iter",
    "torch._six.int_classes": "int",
    "torch._six.string_classes": "(str, bytes)",
    "torch._six.inf": "torch.inf",
}
METHODS = {"masked_copy": "masked_scatter", "masked_copy_": "masked_scatter_"}
# Attributes of library objects.
ATTRIBUTES = {
    ("torch.distributions.Normal", "std"): "stddev",
    ("torch.utils.data.TensorDataset", "data_tensor"): "tensors[0]",
    ("torch.utils.data.TensorDataset", "target_tensor"): "tensors[1]",
}


@rule.on(ast.Attribute, named=[*(name for _, name in ATTRIBUTES), *(name.rpartition(".")[2] for name in RENAMED)])
def attribute(code: Code, node: ast.Attribute) -> Answer:
    if not isinstance(node.ctx, ast.Load):
        return None
    owner = code.of(node.value).one
    if owner.kind is Kind.OBJECT and (owner.const, node.attr) in ATTRIBUTES:
        new = ATTRIBUTES[owner.const, node.attr]
        return fixed(node, f"{node.attr} is {new} today", code.edit.rename(node, new))
    old = f"{owner.const}.{node.attr}" if owner.kind is Kind.NAME else ""
    old = old if old in RENAMED else code.facts.name(node) or ""
    if old not in RENAMED or owner.kind is not Kind.NAME:
        return None
    new = RENAMED[old]
    package, _, name = new.rpartition(".")
    if package == old.rpartition(".")[0]:
        return fixed(node, f"{node.attr} is {name} today", code.edit.rename(node, name))
    return fixed(node, f"{old} is {new} today", code.edit.replace(node, new.replace("torch", "{torch}", 1)))


@rule.on(ast.ImportFrom)
def imported(code: Code, node: ast.ImportFrom) -> Answer:
    proposals = []
    for alias in node.names:
        old = code.facts.name(alias) or ""
        package, _, name = RENAMED.get(old, "").rpartition(".")
        if node.level or not (node.module or "").startswith("torch") or not name or package != old.rpartition(".")[0]:
            continue
        # Other files may import the old name from this one, so it stays.
        edit = code.edit.replace(alias, f"{name} as {alias.asname or alias.name}")
        proposals.append(fixed(alias, f"{alias.name} is {name} today", edit))
    return proposals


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
def module_of_optimizer(code: Code, node: ast.AST) -> Answer:
    member = code.parent(node)
    if not isinstance(node, ast.Attribute) or code.facts.name(node.value) != "torch.optim":
        return None
    if not isinstance(member, ast.Attribute) or member.attr.lower() != node.attr.replace("_", ""):
        return None
    edit = code.edit.replace(node, "{package}", package=node.value)
    return fixed(node, f"torch.optim.{node.attr}.{member.attr} is torch.optim.{member.attr} today", edit)
