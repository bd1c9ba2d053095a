import ast

from codemods.scalars.consumers import is_converted, is_formatted
from migrate.facts import Fact
from migrate.rewrite import ONLY_0_3, Answer, Code, Rule, fixed
from migrate.rewrite.usage import uses

rule = Rule(
    "scalar-rank",
    "Give a scalar its one dimension back where the code relies on it",
    why="""0.3 had no 0-dim tensors: a reduction or an element of a Variable had shape [1]. It had a length, could be
    sliced, and became a list or a NumPy vector.""",
    before="""
        total = Variable(torch.rand(3)).sum()
        column = total.unsqueeze(1)
    """,
    after="""
        total = Variable(torch.rand(3)).sum()
        column = total.view(1).unsqueeze(1)
    """,
    releases=ONLY_0_3,
    judges_the_run=True,
)

SEES_RANK = ("size", "shape", "dim", "unsqueeze", "narrow", "split", "chunk", "nonzero", "dot", "ger", "diag")
TAKES_A_BATCH = {"Embedding": 0, "embedding": 0, "NLLLoss": 1, "nll_loss": 1, "CrossEntropyLoss": 1, "cross_entropy": 1}


def is_scalar(known: Fact) -> bool:
    return known[0].is_zero_dim and known.all(lambda value: value.is_zero_dim)


@rule.on(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, only=is_scalar)
def scalar(code: Code, node: ast.expr) -> Answer:
    if not relies_on_rank(code, node):
        return None
    return fixed(node, "this had shape [1], and is 0-dim today", code.edit.append(node, ".view(1)"))


def relies_on_rank(code: Code, node: ast.expr) -> bool:
    parent = code.parent(node)
    if converted := code.call_on(node, "numpy", "tolist"):
        is_indexed = isinstance(code.parent(converted.node), ast.Subscript)  # `scalar-subscript` has that
        places = uses(code, converted.node)
        return not is_indexed and not (places and all(is_only_shown(code, place) for place in places))
    if call := code.call_on(node):
        return call.name in SEES_RANK and not is_rank_test(code, call.node)
    if isinstance(parent, ast.Attribute):
        return parent.attr == "shape"
    if isinstance(parent, ast.Subscript) and parent.value is node:
        return not isinstance(parent.slice, ast.Constant | ast.UnaryOp) or getattr(parent.slice, "value", 0) is None
    if isinstance(parent, ast.For | ast.comprehension):
        return parent.iter is node
    call = code.call(parent)
    if call is None or call.is_ours:
        return False
    return call.library in ("builtins.len", "builtins.list") or call.arg(TAKES_A_BATCH.get(call.name)) is node


def is_rank_test(code: Code, node: ast.Call) -> bool:
    """`empty-test` has `dim() == 0`, and a size that only makes another tensor can stay empty."""
    parent = code.parent(node)
    return isinstance(parent, ast.Compare) or (isinstance(parent, ast.Call) and not node.args)


def is_only_shown(code: Code, node: ast.expr) -> bool:
    call = code.call(code.parent(node))
    return is_formatted(code, node) or is_converted(code, node) or bool(call and call.library == "builtins.print")
