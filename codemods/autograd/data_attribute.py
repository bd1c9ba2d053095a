import ast
import re

from codemods.autograd.aliases import VIEWS, may_be_changed
from codemods.autograd.data_writes import is_consumed, writes
from codemods.autograd.history import is_plain_gradient
from codemods.autograd.tensor_evidence import is_data_of_a_tensor
from codemods.searching import parameter_names, passed_as
from migrate.facts import Mark
from migrate.rewrite import Answer, Code, Rule, fixed
from migrate.rewrite.usage import base_of, is_written

rule = Rule(
    "data-attribute",
    "Write .data as detach(), nn.init or a no_grad block",
    why="""`.data` still works, but autograd cannot see a write through it. A read becomes `detach()`, or goes where
    only the shape is asked for. A write becomes a call of `nn.init` or a `no_grad` block. It stays wherever a backward
    pass could then raise: where the result is written to, or a write can come between a forward and a backward pass.""",
    before="""
        layer = nn.Linear(2, 1)
        layer.bias.data.zero_()
        scores = layer(torch.ones(3, 2)).data.numpy()
    """,
    after="""
        layer = nn.Linear(2, 1)
        nn.init.zeros_(layer.bias)
        scores = layer(torch.ones(3, 2)).detach().numpy()
    """,
    tidies=True,
)

# Nothing that they give depends on a graph.
WITHOUT_GRADIENT = re.compile(
    r"size|dim|ndimension|shape|numel|nelement|is_cuda|new|new_(zeros|ones|full)|item|tolist|eq|ne|gt|ge|lt|le|long|int"
    r"|byte|nonzero|argmax|argmin|device|dtype|get_device"
)
TAKE_ITS_FORM = ("view_as", "expand_as", "type_as", "reshape_as", "resize_as_", "zeros_like", "ones_like", "len")
MESSAGE = ".data hides a tensor from autograd's checks"


@rule.on(ast.Attribute, named=["data"])
def read(code: Code, node: ast.Attribute) -> Answer:
    if not isinstance(node.ctx, ast.Load) or is_written(code, node) or not is_data_of_a_tensor(code, node):
        return None
    if code.statement(node) in code.project.survey(writes)[code].whole and is_consumed(code, node):
        return None  # it goes with the write
    if is_a_gradient_in_a_graph(code, node):
        return None
    gives_no_gradient = needs_no_graph(code, node)
    can_be_itself = not gives_no_gradient or code.call_on(node, "long", "int", "byte")
    if (can_be_itself and may_be_changed(code, node)) or (
        not gives_no_gradient and may_be_saved(code, node) and may_be_overwritten(code, node.value)
    ):
        return None
    if gives_no_gradient or has_no_graph(code, node):
        if isinstance(node.value, ast.Compare) and node.lineno == node.end_lineno:  # its parentheses can go too
            return fixed(node, MESSAGE, code.edit.replace(node, "{x}", x=node.value))
        return fixed(node, MESSAGE, code.edit.remove_attribute(node))
    return fixed(node, MESSAGE, code.edit.rename(node, "detach()"))


@rule.on(ast.Module)
def written(code: Code, _: ast.Module) -> Answer:
    return [fixed(node, MESSAGE, *edits) for node, edits in code.project.survey(writes)[code].edits.items()]


def needs_no_graph(code: Code, node: ast.Attribute) -> bool:
    """NumPy refuses a tensor that has one, even to compare it."""
    parent = code.parent(node)
    if isinstance(parent, ast.Attribute):
        return bool(WITHOUT_GRADIENT.fullmatch(parent.attr))
    if isinstance(parent, ast.Compare):
        others = (side for side in (parent.left, *parent.comparators) if getattr(side, "attr", "") != "data")
        are_torchs = all(code.of(side).all(lambda value: value.is_tensor or value.is_number) for side in others)
        return are_torchs and not any(isinstance(each, ast.Is | ast.IsNot | ast.In | ast.NotIn) for each in parent.ops)
    call = code.call(parent, *TAKE_ITS_FORM, "eq", "ne", "gt", "ge", "lt", "le")
    return bool(call and not call.is_ours and (call.is_method or call.is_from("torch", "builtins")))


def has_no_graph(code: Code, node: ast.Attribute) -> bool:
    """And can stand for its `.data`, which is another object, and neither a Parameter nor a gradient."""
    owner, known = node.value, code.of(node.value)
    if code.call(owner, "detach"):
        return True
    if is_plain_gradient(code, owner):
        return is_consumed(code, last_view(code, node))
    is_integer = known.all(lambda value: value.is_integer_tensor) and not known.is_assumed
    may_be_registered = any(isinstance(each, ast.Attribute) for each in getattr(code.parent(node), "targets", ()))
    return is_integer and (is_consumed(code, node) or not (isinstance(owner, ast.Attribute) or may_be_registered))


def last_view(code: Code, node: ast.expr) -> ast.expr:
    while (call := code.call_on(node)) and call.name in VIEWS:
        node = call.node
    return node


def is_a_gradient_in_a_graph(code: Code, node: ast.Attribute) -> bool:
    """The next backward pass or `zero_grad` writes to it."""
    use = code.parent(last_view(code, node))
    is_recorded = isinstance(use, ast.expr) and code.of(use).any(lambda value: value.has(Mark.GRAD))
    return getattr(node.value, "attr", "") == "grad" and (is_recorded or code.call(use, "Variable") is not None)


def may_be_saved(code: Code, node: ast.expr) -> bool:
    """Whether it can go into a graph, which would then notice a write to the tensor that it was detached from."""
    node = last_view(code, node)
    if code.call_on(node, "numpy", "item", "tolist", "clone"):
        return False
    parent = code.parent(node)
    is_operand = bool(code.call_on(node)) or isinstance(parent, ast.BinOp | ast.AugAssign)
    if (given_to := code.call(parent)) and given_to.is_from("torch"):
        is_operand = given_to.name not in VIEWS
    return not (is_operand and code.is_0_3)  # there, only a Variable went into a graph


def may_be_overwritten(code: Code, tensor: ast.expr, depth: int = 3) -> bool:
    """Under any of its names, or by an optimiser."""
    base = base_of(tensor)
    if isinstance(base, ast.Attribute):
        is_weight = base.attr in code.project.survey(parameter_names)
        return is_weight or any(is_written(code, each) for each in code.source.named(ast.Attribute, base.attr))
    if not isinstance(base, ast.Name):
        return False
    for each in code.source.scopes.mentions(base):
        statement = code.statement(each)
        if (
            isinstance(statement, ast.For)
            and isinstance(each.ctx, ast.Store)
            and "param" in ast.unparse(statement.iter)
        ):
            return True
        if is_written(code, each) or (isinstance(each.ctx, ast.Load) and may_be_changed(code, each)):
            return True
    return depth > 0 and any(may_be_overwritten(home, given, depth - 1) for home, given in passed_as(code, base))
