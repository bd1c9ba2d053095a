import ast

from codemods.scalars.consumers import is_only_shown, sizes_a_tensor
from codemods.scalars.dimension import keep_dimensions, with_one_dimension
from migrate.facts import Fact
from migrate.rewrite import ONLY_0_3, Answer, Code, Rule
from migrate.rewrite.usage import is_only_used, uses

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
    also_cured_by=("scalar-subscript", "scalar-in-place", "scalar-backward", "empty-test", "loss-shape"),
)

SEES_RANK = ("size", "shape", "dim", "unsqueeze", "narrow", "split", "chunk", "nonzero", "dot", "ger", "diag")
TAKES_A_BATCH = {"Embedding": 0, "embedding": 0, "NLLLoss": 1, "nll_loss": 1, "CrossEntropyLoss": 1, "cross_entropy": 1}


def can_be_scalar(known: Fact) -> bool:
    return known.any(lambda value: value.is_zero_dim) and known.all(lambda value: value.is_tensor)


@rule.on(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, only=can_be_scalar)
def scalar(code: Code, node: ast.expr) -> Answer:
    is_sure = code.of(node).all(lambda value: value.is_zero_dim)
    # A function that takes scalars from one caller and batches from another is left to the run.
    return (
        with_one_dimension(code, node)
        if (is_sure or is_mixed_at_once(code, node)) and relies_on_rank(code, node)
        else None
    )


def is_mixed_at_once(code: Code, node: ast.expr) -> bool:
    """Whether one call can bring either, as where two branches meet, and it then leaves torch or is looped over."""
    leaves = code.call_on(node, "numpy", "tolist") or getattr(code.parent(node), "iter", None) is node
    ways = code.facts.together(code.scope(node), node) if leaves else []
    return any(len({value.is_zero_dim for value in known}) > 1 for (known,) in ways)


@rule.harmless_if
def rank_is_not_used(code: Code, node: ast.AST) -> bool:
    """It is only shown, or it is a size that only makes another tensor."""
    call = code.call(node)
    name = call.name if call else getattr(node, "attr", "")
    if not isinstance(node, ast.expr) or name not in ("numpy", "tolist", "size", "shape", "dim"):
        return False
    is_size = name == "shape" or (name == "size" and not getattr(node, "args", None))
    return is_only_used(
        code, node, lambda place: is_only_shown(code, place) or (is_size and sizes_a_tensor(code, place))
    )


rule.on_unanswered(keep_dimensions)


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
