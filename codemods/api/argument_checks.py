import ast

from codemods.callees import Reached, on_reaching
from codemods.defaults import FUNCTIONAL
from migrate.facts import Kind, Value
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.usage import assigned_value

rule = Rule(
    "argument-checks",
    "Pass a bool where torch now insists on one",
    why="""`train`, `requires_grad` and the `training` of `F.dropout` took any value for its truth. Batch norm also took
    an `eps` of zero, as in `BatchNorm2d(size, False)`, which is reported.""",
    before="layer = nn.Linear(2, 2).train(1)",
    after="layer = nn.Linear(2, 2).train(True)",
    part_of=("changed-arguments",),
    cures_elsewhere=True,
)


def as_flag(code: Code, site: ast.expr, flag: ast.expr | None, is_torch: bool = True) -> Answer:
    if flag is None or not (code.relied(site, rule.name) or (is_torch and type(code.of(flag).const) is int)):
        return None
    edit = code.edit.replace(flag, str(bool(flag.value)) if isinstance(flag, ast.Constant) else "bool({it})", it=flag)
    return fixed(site, f"{code.text(flag)} was taken for its truth, and must be a bool today", edit)


def is_module(value: Value) -> bool:
    if value.kind is Kind.INSTANCE:
        return bool(value.ref.library_base("torch.nn."))
    return value.kind is Kind.OBJECT and value.const.startswith("torch.nn.")


@rule.on_call("train")
def mode(code: Code, call: CallSite) -> Answer:
    return (
        None if call.is_ours else as_flag(code, call.node, call.arg(0, "mode"), code.of(call.receiver).all(is_module))
    )


@rule.on_call("dropout", "dropout2d", "dropout3d")
def training(code: Code, call: CallSite) -> Answer:
    return as_flag(code, call.node, call.arg(2, "training")) if call.is_from(FUNCTIONAL) else None


@rule.on(ast.Attribute, named=["requires_grad"])
def requires_grad(code: Code, node: ast.Attribute) -> Answer:
    return as_flag(code, node, assigned_value(code, node), code.of(node.value).all(lambda value: value.is_tensor))


@on_reaching(rule, "BatchNorm1d", "BatchNorm2d", "BatchNorm3d")
def no_eps(code: Code, call: Reached) -> Answer:
    eps = call.arg(1, "eps")
    if eps is None or not call.is_from("torch.nn") or code.of(eps).const != 0:
        return None
    message = "eps is zero, which raises in training today; a tiny one gives the same, except for a constant channel"
    return review(call.node, message, code.edit.replace(eps, "1e-30"))
