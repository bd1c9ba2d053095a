import ast
import re

from codemods.scalars.consumers import cannot_tell, is_converted, is_formatted
from migrate.facts import DType, Fact, Kind, Mark
from migrate.rewrite import Answer, Code, Edit, Rule, fixed, review
from migrate.rewrite.usage import uses, without_data

rule = Rule(
    "scalar-subscript",
    "Replace [0] on a result that is 0-dim today",
    why="""A loss or a reduction had shape [1] in 0.3, and `loss.data[0]` took its number. 0.4 made it 0-dim
    but still let `[0]` through. Today that raises. `.data[0]` on a vector or a matrix is left alone.""",
    before="""
        loss = F.l1_loss(Variable(torch.rand(3)), Variable(torch.rand(3)))
        print(loss.data[0])
    """,
    after="""
        loss = F.l1_loss(Variable(torch.rand(3)), Variable(torch.rand(3)))
        print(loss.item())
    """,
)

LOSS_NAME = re.compile(r"loss|cost|^err[A-Z_]|^err$")
MESSAGE = "this is 0-dim today, and cannot be indexed"


@rule.on(ast.Subscript)
def first_element(code: Code, node: ast.Subscript) -> Answer:
    if code.of(node.slice).const not in (0, -1) or not isinstance(node.slice, ast.Constant | ast.UnaryOp):
        return None
    converted = code.call(node.value, "tolist", "numpy") if code.is_0_3 else None
    subject = converted.receiver if converted and converted.receiver else node.value
    known = code.of(subject)
    if known.all(lambda value: value.kind is Kind.ARRAY and value.has(Mark.SCALAR)):
        return None  # `scalar-rank` keeps its dimension
    if not known.any(lambda value: value.is_tensor or value.has(Mark.PLAIN)):
        return None
    if not isinstance(node.ctx, ast.Load):
        zero_dim = known.all(lambda value: value.is_zero_dim)
        return fixed(node, MESSAGE, code.edit.append(subject, ".view(1)")) if zero_dim else None
    others = known.where(lambda value: not value.is_zero_dim and (value.shape is not None or value.is_sequence))
    if known.any(lambda value: value.is_zero_dim) and others:
        if others.all(lambda value: value.is_tensor and value.rank == 1):
            return either_rank(code, node, subject, known)
        return review(node, "this is sometimes 0-dim today, and then cannot be indexed")
    if others:
        return None
    edit = without_subscript(code, node, subject, known, converted is not None)
    if known.any(lambda value: value.is_zero_dim) or is_a_loss(code, subject):
        return fixed(node, MESSAGE, edit)
    if reads_data(code, subject) and any(is_used_as_number(code, place) for place in uses(code, node)):
        # A number came out, so it was a scalar or a vector; this form is right for both.
        return either_rank(code, node, subject, known)
    if reads_data(code, subject) and not any(is_used_as_tensor(code, place) for place in uses(code, node)):
        return review(node, "if this is a loss or a reduction, it is 0-dim today and cannot be indexed", edit)
    return None


def either_rank(code: Code, node: ast.Subscript, subject: ast.expr, known: Fact) -> Answer:
    edits = [code.edit.append(subject, ".reshape(-1)")]
    if code.is_0_3 and subject is node.value and known.all(lambda value: value.has(Mark.PLAIN)):
        edits.append(code.edit.append(node, ".item()"))
    return fixed(node, "this can be 0-dim today, and then cannot be indexed", *edits)


def without_subscript(code: Code, node: ast.Subscript, subject: ast.expr, known: Fact, converted: bool) -> Edit:
    if code.is_0_3:
        gives_number = converted or known.all(lambda value: value.has(Mark.PLAIN) or value.is_number)
    else:
        # It stayed a tensor in 0.4, which matters to integer arithmetic and to what takes only tensors.
        exact = known.all(lambda value: value.dtype in (DType.FLOAT, None))
        gives_number = exact and reads_data(code, subject) and is_shown(code, node)
    if not gives_number:
        return code.edit.replace(node, "{scalar}", scalar=code.source.span(subject))
    while (moved := code.call(subject := without_data(subject), "cpu")) and moved.receiver:
        subject = moved.receiver
    return code.edit.replace(node, "{scalar}.item()", scalar=subject)


def is_shown(code: Code, node: ast.expr) -> bool:
    call = code.call(code.parent(node))
    return bool(call and call.library == "builtins.print") or cannot_tell(
        code, node, through_variables=True, totals=True
    )


def reads_data(code: Code, node: ast.expr) -> bool:
    while (moved := code.call(node, "cpu")) and moved.receiver:
        node = moved.receiver
    return without_data(node) is not node


def is_a_loss(code: Code, node: ast.expr) -> bool:
    """`backward()` proves one element. A name such as `loss` is taken at its word: `item()` raises if it lies."""
    if not reads_data(code, node):
        return False
    while (moved := code.call(node := without_data(node), "cpu")) and moved.receiver:
        node = moved.receiver
    if isinstance(node, ast.Name):
        backwards = (code.call_on(name, "backward") for name in code.source.scopes.mentions(node))
        if any(call and not call.args for call in backwards):
            return True
    named = getattr(node, "func", node)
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
