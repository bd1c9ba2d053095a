import ast
import re

from codemods.scalars.consumers import cannot_tell, is_converted, is_formatted
from codemods.scalars.dimension import as_number_if_scalar, is_proven_scalar
from migrate.facts import DType, Kind, Mark, Value
from migrate.rewrite import Answer, Code, Edit, Rule, fixed, review, undecided
from migrate.rewrite.usage import reads, same, uses, without_data

rule = Rule(
    "scalar-subscript",
    "Replace [0] on a result that is 0-dim today",
    why="""A loss or a reduction had shape [1] in 0.3, and `loss.data[0]` took its number. 0.4 made it 0-dim but still
    let `[0]` through. Today that raises. `.data[0]` on a vector or a matrix is left alone.""",
    before="""
        loss = F.l1_loss(Variable(torch.rand(3)), Variable(torch.rand(3)))
        print(loss.data[0])
    """,
    after="""
        loss = F.l1_loss(Variable(torch.rand(3)), Variable(torch.rand(3)))
        print(loss.item())
    """,
    also_cured_by=("scalar-rank",),
)

FIRST = '''
def first_item(data):
    """data[0] as in PyTorch 0.3, where a scalar or a vector gave a Python number."""
    return data.reshape(-1)[0].item() if {torch}.is_tensor(data) and data.dim() <= 1 else data[0]
'''
LOSS_NAME = re.compile(r"(?<!g)loss|cost|^err[A-Z_]|^err$")
IF_SCALAR = "if this is a loss or a reduction, it is 0-dim today and cannot be indexed"
MESSAGE = "this is 0-dim today, and cannot be indexed"


@rule.on(ast.Subscript)
def first_element(code: Code, node: ast.Subscript) -> Answer:
    if code.of(node.slice).const not in (0, -1) or not isinstance(node.slice, ast.Constant | ast.UnaryOp):
        return None
    converted = code.call(node.value, "tolist", "numpy") if code.is_0_3 else None
    subject = converted.receiver if converted and converted.receiver else node.value
    known = code.of(subject)
    if code.call(subject, "atleast_1d") or known.all(lambda value: value.kind is Kind.ARRAY and value.has(Mark.SCALAR)):
        return None  # `scalar-rank` keeps its dimension
    if not known.any(lambda value: value.is_tensor or value.has(Mark.PLAIN)):
        return None
    if not isinstance(node.ctx, ast.Load):
        zero_dim = known.all(lambda value: value.is_zero_dim)
        if zero_dim and not is_proven_scalar(code, subject):
            return fixed(node, MESSAGE, code.edit.wrap(subject, "{torch}.atleast_1d({it})"))
        return fixed(node, MESSAGE, code.edit.append(subject, ".view(1)")) if zero_dim else None
    others = known.where(lambda value: not value.is_zero_dim and (value.shape is not None or value.is_sequence))
    if not known.any(lambda value: value.is_zero_dim):
        if others or not reads_data(code, subject):
            is_open = known.all(lambda value: value.is_tensor and value.shape is None) and not others
            return undecided(node, IF_SCALAR) if is_open else None
    elif others:
        return either_rank(code, node, subject) if others.all(lambda value: value.is_tensor) else None
    as_number = gives_number(code, node, subject, converted is not None)
    if is_proven_scalar(code, subject) or is_differentiated(code, subject):
        return fixed(node, MESSAGE, item(code, node, subject) if as_number else itself(code, node, subject))
    if known.any(lambda value: value.is_zero_dim) or is_named_as_loss(code, subject):
        return if_it_is_a_scalar(code, node, subject, as_number and converted is None)
    if any(is_used_as_number(code, place) for place in uses(code, node)):
        edits = (
            code.edit.append(subject, ".reshape(-1)"),
            *([code.edit.append(node, ".item()")] * (as_number and not converted)),
        )
        return fixed(node, "a number comes out of this scalar or vector; if it is a scalar, it is 0-dim today", *edits)
    if any(is_used_as_tensor(code, place) for place in uses(code, node)):
        return None
    return review(node, IF_SCALAR, item(code, node, subject))


@rule.on_unanswered
def seen_in_a_run(code: Code, node: ast.AST) -> Answer:
    if not isinstance(node, ast.Subscript) or not code.of(node.value).all(lambda value: value.is_tensor):
        return None
    edits = [code.edit.wrap(node.value, "{torch}.atleast_1d({it})")]
    if isinstance(node.ctx, ast.Load) and code.of(node).any(lambda value: value.is_number):
        if not code.of(node).all(lambda value: value.is_number):
            return None
        edits.append(as_number_if_scalar(code, node))
    return fixed(node, "this can be 0-dim today, and then cannot be indexed", *edits)


def either_rank(code: Code, node: ast.Subscript, subject: ast.expr) -> Answer:
    """A form that is right whether or not there is a dimension."""
    message = "this can be 0-dim today, and then cannot be indexed"
    if code.of(subject).all(is_flat) and not code.is_only_observed(subject, is_flat):
        return fixed(node, message, code.edit.append(subject, ".reshape(-1)"))
    return fixed(node, message, code.edit.wrap(subject, "{torch}.atleast_1d({it})"))


def is_flat(value: Value) -> bool:
    return value.is_zero_dim or value.rank == 1


def if_it_is_a_scalar(code: Code, node: ast.Subscript, subject: ast.expr, as_number: bool) -> Answer:
    """A name, or one of several things that it can be, is only evidence."""
    if not as_number:
        return either_rank(code, node, subject)
    if code.of(node.slice).const == -1:
        edits = code.edit.wrap(subject, "{torch}.atleast_1d({it})"), as_number_if_scalar(code, node)
        return fixed(node, MESSAGE, *edits)
    message = "this can be 0-dim today, and then cannot be indexed"
    return fixed(node, message, code.edit.replace(node, "first_item({data})", FIRST, data=subject))


def gives_number(code: Code, node: ast.Subscript, subject: ast.expr, converted: bool) -> bool:
    known = code.of(subject)
    if code.is_0_3:
        return converted or known.all(lambda value: value.has(Mark.PLAIN) or value.is_number)
    # It stayed a tensor in 0.4, which matters to integer arithmetic and to what takes only tensors.
    is_float = known.all(lambda value: value.dtype in (DType.FLOAT, None))
    return is_float and reads_data(code, subject) and is_shown(code, node)


def itself(code: Code, node: ast.Subscript, subject: ast.expr) -> Edit:
    return code.edit.replace(node, "{scalar}", scalar=subject)


def item(code: Code, node: ast.Subscript, subject: ast.expr) -> Edit:
    return code.edit.replace(node, "{scalar}.item()", scalar=core(code, subject))


def core(code: Code, node: ast.expr) -> ast.expr:
    """Without the `.data` and `.cpu()` that `item()` makes needless."""
    while (moved := code.call(node := without_data(node), "cpu")) and moved.receiver:
        node = moved.receiver
    return node


def is_shown(code: Code, node: ast.expr) -> bool:
    call = code.call(code.parent(node))
    return bool(call and call.library == "builtins.print") or cannot_tell(
        code, node, through_variables=True, totals=True
    )


def reads_data(code: Code, node: ast.expr) -> bool:
    while (moved := code.call(node, "cpu")) and moved.receiver:
        node = moved.receiver
    return without_data(node) is not node


def is_differentiated(code: Code, node: ast.expr) -> bool:
    """`x.backward()` with no gradient proves one element, if no other value of `x` can come here."""
    variable = core(code, node)
    if not isinstance(variable, ast.Name | ast.Attribute) or variable is node:
        return False
    backwards = (call for home, call in code.project.calls("backward") if home is code and not call.args)
    others = [call.receiver for call in backwards if call.receiver and same(call.receiver, variable)]
    if isinstance(variable, ast.Attribute):
        return any(code.of(getattr(other, "value", None)) is code.of(variable.value) for other in others)
    mentions = code.source.scopes.mentions(variable)
    stores = [
        name
        for name in mentions
        if isinstance(name.ctx, ast.Store) and not isinstance(code.parent(name), ast.AugAssign)
    ]
    seen = [found for store in stores if variable in (found := reads(code, store))] or [mentions]
    return any(other in found for found in seen[-1:] for other in others)


def is_named_as_loss(code: Code, node: ast.expr) -> bool:
    named = core(code, node)
    if isinstance(named, ast.Name) and any(
        code.call_on(name, "backward") for name in code.source.scopes.mentions(named)
    ):
        return True
    named = getattr(named, "func", named)
    return bool(LOSS_NAME.search(getattr(named, "id", getattr(named, "attr", "")).replace("Loss", "loss")))


def is_used_as_number(code: Code, node: ast.expr) -> bool:
    parent = code.parent(node)
    if isinstance(parent, ast.BinOp) and not isinstance(parent.op, ast.Mod):
        return is_used_as_number(code, parent)
    if isinstance(parent, ast.Compare):
        return isinstance(code.parent(parent), ast.If | ast.While)
    text = ast.unparse(code.statement(node)) if is_formatted(code, node) else ""
    return is_converted(code, node) or bool(re.search(r"[:%]\d*\.\d+[feg]", text))


def is_used_as_tensor(code: Code, node: ast.expr) -> bool:
    parent = code.parent(node)
    return isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is node
