import ast

from codemods.importing import is_unused
from migrate.facts import Mark
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Edit, Rule, fixed
from migrate.rewrite.usage import without_data

rule = Rule(
    "variable-wrapper",
    "Replace Variable(...)",
    why="""`Variable(x)` still works: it is `x.detach()`, a new tensor with no history that shares the memory of `x`.
    So it cannot simply be dropped, unless `x` was only just made.""",
    before="""
        weight = Variable(torch.rand(3), requires_grad=True)
        constant = Variable((weight * 2).data)
    """,
    after="""
        weight = torch.rand(3).requires_grad_()
        constant = (weight * 2).detach()
    """,
    releases=ALWAYS,
    opt_in=True,
    tidies=True,
)

VARIABLE = "torch.autograd.Variable"


def unwrapped(code: Code, call: CallSite) -> Edit | None:
    data, flag = call.arg(0, "data"), call.arg(None, "requires_grad")
    if data is None or call.is_opaque or len(call.args) > 1 or call.keyword("volatile"):
        return None
    is_new = isinstance(data, ast.Call) and code.of(data).all(lambda value: value.has(Mark.FRESH))
    is_new = is_new and not any(
        isinstance(part, ast.Name) and code.of(part).any(lambda v: v.is_tensor) for part in receivers(data)
    )
    template = "{x}" if is_new else "{x}.detach()"
    if flag is not None and getattr(flag, "value", None) is not False:
        template += ".requires_grad_()" if getattr(flag, "value", None) is True else ".requires_grad_({flag})"
    is_tensor = code.of(without_data(data)).all(lambda value: value.is_tensor)
    return code.edit.replace(call.node, template, x=without_data(data) if is_tensor else data, flag=flag or "")


def receivers(node: ast.expr) -> list[ast.expr]:
    """`x.cuda()` can be `x` itself, however new `x` is."""
    chain = [node]
    while isinstance(chain[-1], ast.Call) and isinstance(chain[-1].func, ast.Attribute):
        chain.append(chain[-1].func.value)
    return chain


@rule.on_call("Variable")
def wrapper(code: Code, call: CallSite) -> Answer:
    edit = unwrapped(code, call) if call.library == VARIABLE else None
    return fixed(call.node, "Variable and Tensor are one class today", edit) if edit else None


@rule.on_call("isinstance")
def type_test(code: Code, call: CallSite) -> Answer:
    types = call.arg(1)
    if types is None or code.facts.name(types) != VARIABLE:
        return None
    return fixed(types, "Variable and Tensor are one class today", code.edit.replace(types, "{torch}.Tensor"))


@rule.on(ast.ImportFrom)
def unused_import(code: Code, node: ast.ImportFrom) -> Answer:
    if len(node.names) != 1 or code.facts.name(node.names[0]) != VARIABLE or not is_unused(code, node):
        return None
    return fixed(node, "Variable is no longer used here", code.edit.delete(node))
