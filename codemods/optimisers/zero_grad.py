import ast

from codemods.defaults import write_out
from migrate.facts import Kind, Value
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, fixed, review

rule = Rule(
    "zero-grad",
    "Keep zero_grad leaving zeros",
    why="""`zero_grad` filled the gradients with zeros, so momentum and weight decay went on moving weights that a
    step did not use, and code could add to `.grad`. Today it sets them to None, and such weights stand still.
    Where the receiver can also be a wrapper with a `zero_grad` of its own, a helper tells the two apart.""",
    before="nn.Linear(2, 1).zero_grad()",
    after="nn.Linear(2, 1).zero_grad(set_to_none=False)",
)

HELPER = '''
def zero_gradients(owner):
    """Leave zeros, as PyTorch 0.4 did. A zero_grad that is not torch's own takes no set_to_none."""
    if getattr(owner.zero_grad, "__module__", "") in ("torch.optim.optimizer", "torch.nn.modules.module"):
        return owner.zero_grad(set_to_none=False)
    return owner.zero_grad()
'''
MESSAGE = "zero_grad left zeros, and sets gradients to None today"


@rule.on_call("zero_grad")
def zero_grad(code: Code, call: CallSite) -> Answer:
    if call.is_opaque:
        return None
    if call.library and call.library.startswith("torch."):  # `nn.Module.zero_grad(self)`
        return write_out(code, call, 1, "set_to_none=False", MESSAGE)
    owners = code.of(call.receiver)
    if call.receiver is None or call.args or call.node.keywords or owners.all(has_its_own):
        return None
    if owners.all(has_torchs) or not (call.is_ours or code.project.survey(has_wrappers)):
        return write_out(code, call, 0, "set_to_none=False", MESSAGE)
    return fixed(call.node, MESSAGE, code.edit.replace(call.node, "zero_gradients({it})", HELPER, it=call.receiver))


@rule.on(ast.Attribute, named=["zero_grad"])
def kept_for_later(code: Code, node: ast.Attribute) -> Answer:
    if not isinstance(node.ctx, ast.Load) or code.call_on(node.value) or not code.of(node.value).all(has_torchs):
        return None
    return review(node, f"{MESSAGE}; pass set_to_none=False where this is called")


def has_its_own(owner: Value) -> bool:
    if owner.const == "builtins.super":
        return any(base.member("zero_grad") for base in owner.ref.bases)
    return owner.kind is Kind.MODULE or (
        owner.kind in (Kind.INSTANCE, Kind.CLASS) and bool(owner.ref.member("zero_grad"))
    )


def has_torchs(owner: Value) -> bool:
    if has_its_own(owner):
        return False
    if owner.kind is Kind.INSTANCE:
        is_replaced = owner.ref.assigns("zero_grad") or any(
            heir.member("zero_grad") for heir in owner.ref.descendants()
        )
        return bool(owner.ref.library_base("torch.")) and not is_replaced
    if owner.const == "builtins.super":
        return bool(owner.ref.library_base("torch."))
    return owner.kind is Kind.OBJECT and str(owner.const).startswith("torch.")


def has_wrappers(project: Project) -> bool:
    """Whether the project defines a `zero_grad`, or hands an optimiser to a library, which may wrap it."""
    for code in project.files.values():
        source = code.source
        stores = (node for node in source.named(ast.Attribute, "zero_grad") if isinstance(node.ctx, ast.Store))
        if any(stores) or any(function.name == "zero_grad" for function in source.all(ast.FunctionDef)):
            return True
        for call in code.calls.values():
            is_foreign = call.library and call.name[0].isupper() and not call.library.startswith("torch.")
            if is_foreign and any(code.of(given).any(is_optimiser) for given in call.args):
                return True
    return False


def is_optimiser(value: Value) -> bool:
    return value.kind is Kind.OBJECT and value.const.rpartition(".")[0] == "torch.optim"
