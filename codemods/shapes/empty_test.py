import ast
from collections.abc import Callable

from codemods.scalars.consumers import is_only_shown, sizes_a_tensor
from migrate.facts import COMPARE, Kind, Mark, Value
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, undecided
from migrate.rewrite.usage import assigned_value, definition, is_condition, is_only_used, is_pure, uses

rule = Rule(
    "empty-test",
    "Test for an empty tensor with numel()",
    why="""An empty tensor had no dimensions in 0.3 and exactly one in 0.4, so code told it by its rank. Today it
    keeps all its dimensions, and such a test never sees it.""",
    before="""
        hits = (torch.rand(5) > 2).nonzero()
        found = hits.dim() > 0
    """,
    after="""
        hits = (torch.rand(5) > 2).nonzero()
        found = hits.numel() > 0
    """,
    also_cured_by=("zero-size",),
)

MESSAGE = "an empty tensor keeps its dimensions today, so its rank no longer gives it away"

HELPER = '''
def rank_unless_empty(x):
    """x.dim() as it was before empty tensors kept their dimensions."""
    return x.dim() if x.numel() else RANK
'''


def sized(code: Code, node: ast.AST | None) -> ast.expr | None:
    """The `x` of `x.size()` or `x.shape`, where it is a tensor."""
    if isinstance(node, ast.Attribute) and node.attr == "shape":
        return node.value if code.of(node.value).all(lambda value: value.is_tensor) else None
    call = code.call(node, "size")
    return call.receiver if call and call.is_method and not call.args and code.tensor(call) else None


@rule.on_call("dim", "ndimension", "len")
def rank(code: Code, call: CallSite) -> Answer:
    tensor = sized(code, call.arg(0)) if call.name == "len" else call.receiver if code.tensor(call) else None
    if tensor is None or isinstance(code.statement(call.node), ast.Assert):
        return None
    parent = code.parent(call.node)
    if isinstance(parent, ast.Compare) and len(parent.ops) == 1 and type(parent.ops[0]) in COMPARE:
        holds, is_left = COMPARE[type(parent.ops[0])], parent.left is call.node
        bound = code.of(parent.comparators[0] if is_left else parent.left).const
        if type(bound) is int:
            return by_count(code, parent, tensor, lambda n: holds(n, bound) if is_left else holds(bound, n), call.node)
    if is_condition(code, call.node):
        return by_count(code, call.node, tensor, bool)
    is_kept = isinstance(parent, ast.Assign | ast.Return) and can_be_empty(code, tensor)
    return old_rank(code, call.node, tensor) if is_kept else None


def is_made_empty(code: Code, node: ast.expr) -> bool:
    """`torch.Tensor()` or `torch.zeros(0, 4)`, which is often a placeholder for what comes later."""
    if isinstance(node, ast.Name):
        stored = (assigned_value(code, name) for name in code.source.scopes.mentions(node))
        return any(isinstance(made, ast.Call) and is_made_empty(code, made) for made in stored)
    call = code.call(node)
    if call and call.name in ("Variable", "squeeze", "cuda"):
        inner = call.receiver or call.arg(0)
        return isinstance(inner, ast.Call) and is_made_empty(code, inner)
    if not call or not call.is_from("torch", "torch.cuda"):
        return False
    sizes = call.node.args
    is_factory = call.name.endswith("Tensor") or call.name in ("zeros", "ones", "empty")
    return is_factory and (code.of(sizes[0]).const == 0 if sizes else not call.node.keywords)


def can_be_empty(code: Code, tensor: ast.expr) -> bool:
    return code.of(tensor).any(lambda value: value.has(Mark.SELECTED)) or is_made_empty(code, tensor)


def old_rank(code: Code, measure: ast.expr, tensor: ast.expr) -> Answer:
    when_empty = "0" if code.is_0_3 else "1"
    if is_pure(tensor):
        edit = code.edit.wrap(measure, "{it} if {x}.numel() else " + when_empty, x=tensor)
    else:
        edit = code.edit.replace(measure, "rank_unless_empty({x})", HELPER.replace("RANK", when_empty), x=tensor)
    return fixed(measure, MESSAGE, edit)


def is_selection(value: Value) -> bool:
    return value.is_tensor and value.has(Mark.SELECTED) and not value.selects


@rule.on(ast.Name, only=lambda known: known.all(lambda value: value.is_tensor))
def truth(code: Code, node: ast.Name) -> Answer:
    if not code.is_0_3 or not is_condition(code, node):
        return None
    if not code.of(node).all(is_selection) and not is_made_empty(code, node):
        return None
    # It may also be None. A Tensor with elements raised, but a Variable with one was true or false by its value.
    guard = "{it} is not None and " * code.of(node).any(lambda value: value.kind is Kind.NONE)
    is_bare = code.of(node).all(lambda value: value.has(Mark.PLAIN))
    edit = code.edit.wrap(node, guard + ("{it}.numel() > 0" if is_bare else "{it}.numel() and {it}"))
    return fixed(node, "an empty tensor was false, and raises today", edit)


@rule.on(ast.Call, named=["size"])
@rule.on(ast.Attribute, named=["shape"])
def truth_of_size(code: Code, node: ast.expr) -> Answer:
    tensor = sized(code, node)
    if tensor is None:
        return None
    match code.parent(node):
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [other]) as test if left is node and is_empty_size(
            code, other
        ):
            template = "{x}.numel() == 0" if isinstance(op, ast.Eq) else "{x}.numel() > 0"
            return fixed(test, MESSAGE, code.edit.replace(test, template, x=tensor))
    if code.is_0_3 and is_condition(code, node):
        return by_count(code, node, tensor, bool)
    if can_be_empty(code, tensor) and not all(
        is_size_of_something(code, place) for place in uses(code, node) or [node]
    ):
        return undecided(node, "if this tensor is empty, its size was another: an empty tensor keeps its shape today")
    return None


def is_size_of_something(code: Code, size: ast.expr) -> bool:
    """Whether the use is the same for an empty tensor, raised for one, or is looked at by `rank`."""
    match code.parent(size):
        case ast.Subscript() | ast.Assign([ast.Tuple()]) | ast.Call(ast.Name("len")):
            return True
    return is_only_shown(code, size) or sizes_a_tensor(code, size)


def is_empty_size(code: Code, node: ast.expr) -> bool:
    """The size that every empty tensor had."""
    sizes = ("()", "Size()", "Size([])", "Size(())") if code.is_0_3 else ("(0,)", "Size([0])", "Size((0,))")
    return ast.unparse(node).rpartition(".")[2] in sizes


def by_count(
    code: Code, test: ast.expr, tensor: ast.expr, holds: Callable[[int], bool], measure: ast.expr | None = None
) -> Answer:
    """Rewrite a test of the rank that comes out differently for an empty tensor today."""
    when_empty = holds(0 if code.is_0_3 else 1)
    possible = [2] if code.call(definition(code, tensor), "nonzero") else range(1, 7)
    if any(holds(rank) == when_empty for rank in possible):
        # It also tells ranks apart, so it must go on doing that.
        selections = code.of(tensor).where(lambda value: value.has(Mark.SELECTED) and value.rank is not None)
        differs = selections.any(lambda value: holds(value.rank or 0) != when_empty)
        if measure and differs:
            return old_rank(code, measure, tensor)
        is_open = code.of(tensor).any(lambda value: value.rank is None and value.has(Mark.SELECTED))
        is_open |= code.of(tensor).one.rank is None and holds(1 if code.is_0_3 else 2) != when_empty
        return (
            undecided(measure or test, f"this test differs if the tensor can be empty: {MESSAGE}") if is_open else None
        )
    template = "{x}.numel() == 0" if when_empty else "{x}.numel() > 0"
    in_not = isinstance(code.parent(test), ast.UnaryOp)
    if not isinstance(test, ast.Compare) and in_not:
        template = "{x}.numel()"
    return fixed(test, MESSAGE, code.edit.replace(test, template, x=tensor))


@rule.harmless_if
def size_is_not_tested(code: Code, node: ast.AST) -> bool:
    """It is shown or handed to torch, or only its length is read, which is 0 today too."""
    if not isinstance(node, ast.expr) or sized(code, node) is None:
        return False

    def is_length(place: ast.expr) -> bool:
        parent = code.parent(place)
        return isinstance(parent, ast.Subscript) and code.of(parent.slice).const == 0

    return is_only_used(code, node, lambda at: is_only_shown(code, at) or sizes_a_tensor(code, at) or is_length(at))


@rule.on_unanswered
def rank_of_empty(code: Code, node: ast.AST) -> Answer:
    call = code.call(node, "dim", "ndimension")
    is_kept = isinstance(code.parent(node), ast.IfExp) and ".numel()" in ast.unparse(code.parent(node))
    return old_rank(code, call.node, call.receiver) if call and call.receiver and not is_kept else None
