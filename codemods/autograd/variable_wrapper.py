import ast
from dataclasses import replace

from codemods.autograd.aliases import may_be_changed
from codemods.autograd.history import has_no_history, is_a_batch_used_last, is_new, may_be_wrapped, source_of
from codemods.importing import is_unused
from migrate.facts import DType, Kind
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Edit, Rule, fixed, may_be_used_in_text

rule = Rule(
    "variable-wrapper",
    "Remove Variable(...)",
    why="""`Variable(x)` still works: it is `x.detach()`, a new tensor with no history that shares the memory of `x`.
    It is dropped where `x` has no history, and nothing changes the result in place. Elsewhere it becomes `detach()`.""",
    before="""
        weight = Variable(torch.rand(3), requires_grad=True)
        target = Variable(torch.zeros(3))
    """,
    after="""
        weight = torch.rand(3, requires_grad=True)
        target = torch.zeros(3)
    """,
    releases=ALWAYS,
    tidies=True,
)

VARIABLE = "torch.autograd.Variable"
MESSAGE = "Variable and Tensor are one class today"
VIEWS = ("view", "reshape", "squeeze", "unsqueeze", "t", "transpose", "permute", "expand", "expand_as")
TAKE_THE_FLAG = ("zeros", "ones", "rand", "randn")


@rule.on_call("Variable")
def wrapper(code: Code, call: CallSite) -> Answer:
    data, flag = call.arg(0, "data"), call.arg(1, "requires_grad")
    if call.library != VARIABLE or data is None or call.is_opaque or len(call.args) > 2:
        return None
    if (
        code.of(data).all(lambda value: not (value.is_tensor or value.is_unknown))
        or code.of(data).one.kind is Kind.NONE
    ):
        return None  # it raised
    if flag is None or getattr(flag, "value", None) is False:
        template = "{x}" if is_new(code, data) or is_needless(code, call, data) else "{x}.detach()"
        proposal = fixed(call.node, MESSAGE, code.edit.replace(call.node, template, x=data))
    else:
        proposal = fixed(call.node, MESSAGE, *as_leaf(code, call, data, flag))
    # Until `volatile` has taken its flag, that is all that shows where no_grad belongs.
    volatile = call.keyword("volatile")
    return replace(proposal, rests_on=(code.edit.remove_argument(call.node, volatile),)) if volatile else proposal


def is_needless(code: Code, call: CallSite, data: ast.expr) -> bool:
    if is_a_batch_used_last(code, data):
        return True
    # In 0.3 it raised for anything but a bare Tensor. Those that a Function is given have a history today.
    was_bare = code.is_0_3 and not may_be_wrapped(code.of(data)) and not is_in_a_function_class(code, data)
    stays_bare = was_bare or (has_no_history(code, data) and not may_gain_a_history(code, data))
    return stays_bare and not may_be_changed(code, call.node)


def may_gain_a_history(code: Code, data: ast.expr) -> bool:
    """Through another use of its variable. The wrapper would not have shared that history."""
    if code.of(data).all(lambda value: value.is_integer_tensor):
        return False
    names = (
        each for each in ast.walk(source_of(code, data)) if isinstance(each, ast.Name) and code.of(each).has_tensor
    )
    uses = (each for name in names for each in code.source.scopes.mentions(name) if isinstance(each.ctx, ast.Load))
    return any(may_be_changed(code, each) for each in uses)


def is_in_a_function_class(code: Code, node: ast.AST) -> bool:
    classes = (parent for parent in code.ancestors(node) if isinstance(parent, ast.ClassDef))
    return any("Function" in ast.unparse(base) for each in classes for base in each.bases)


def as_leaf(code: Code, call: CallSite, data: ast.expr, flag: ast.expr) -> list[Edit]:
    is_true = getattr(flag, "value", None) is True
    made = code.call(data, *TAKE_THE_FLAG)
    if is_true and made and made.is_from("torch") and not made.node.keywords and not made.is_opaque:
        return [code.edit.replace(call.node, "{x}", x=data), code.edit.add_argument(made.node, "requires_grad=True")]
    is_own = is_new(code, data) and not has_a_view(code, data)
    is_bool = code.of(flag).all(lambda value: value.is_number and value.dtype is DType.MASK)
    setting = "" if is_true else "{flag}" if is_bool else "bool({flag})"
    template = ("{x}" if is_own else "{x}.detach()") + f".requires_grad_({setting})"
    return [code.edit.replace(call.node, template, x=data, flag=flag)]


def has_a_view(code: Code, node: ast.expr) -> bool:
    """A view of a new tensor can be a leaf too, but not one that is changed in place."""
    call = code.call(node)
    if not call or not call.receiver or node is source_of(code, node):
        return False
    return call.name in VIEWS or has_a_view(code, call.receiver)


@rule.on_call("isinstance")
def type_test(code: Code, call: CallSite) -> Answer:
    types = call.arg(1)
    if types is None or code.facts.name(types) != VARIABLE:
        return None
    return fixed(types, MESSAGE, code.edit.replace(types, "{torch}.Tensor"))


@rule.on(ast.ImportFrom)
def unused_import(code: Code, node: ast.ImportFrom) -> Answer:
    """One that loses its last use to an edit goes with that edit."""
    aliases = [alias for alias in node.names if code.facts.name(alias) == VARIABLE]
    if not aliases or isinstance(code.parent(node), ast.Try) or not is_unused(code, node, aliases):
        return None
    if may_be_used_in_text(code.source, "Variable") or code.project.surroundings.may_take(
        "Variable", code.source.path.stem
    ):
        return None
    edit = code.edit.remove_names(node, aliases)
    return fixed(node, "Variable is not used here", edit) if edit else None
