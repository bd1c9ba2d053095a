import ast

from codemods.searching import is_named_in, may_be_loaded
from migrate.facts import DType, Fact, Kind, Mark
from migrate.rewrite import Answer, CallSite, Code, Project, Release, Rule, fixed, review
from migrate.rewrite.operation import operation
from migrate.rewrite.usage import is_pure, same

rule = Rule(
    "batch-norm-counter",
    "Keep batch norm's integer counter out of loops over a state dict",
    why="""Since 0.4.1 each batch norm has `num_batches_tracked` in its state dict. It shifts every later entry for
    code that goes by position, and today it cannot be scaled in place by a float, as weight averaging does.""",
    before="""
        state = nn.BatchNorm1d(3).state_dict()
        numbered = dict(enumerate(state))
    """,
    after="""
        state = nn.BatchNorm1d(3).state_dict()
        numbered = dict(enumerate(without_batch_counters(state)))
    """,
)

HELPER = '''
def without_batch_counters(state):
    """The entries that a state dict had before PyTorch 0.4.1."""
    return {key: value for key, value in state.items() if not key.endswith("num_batches_tracked")}
'''


def has_batch_norm(project: Project) -> bool:
    return any(has(project, "BatchNorm", "torchvision") for has in (is_named_in, may_be_loaded))


def is_entry(known: Fact) -> bool:
    return known.any(lambda value: value.has(Mark.STATE))


@rule.on_call("zip", "enumerate", "list", "len")
def by_position(code: Code, call: CallSite) -> Answer:
    if code.release is Release.V0_4_1 or not call.is_from("builtins"):
        return None
    proposals = []
    for state in call.args:
        if (view := code.call(state, "keys", "values", "items")) and view.receiver:
            state = view.receiver
        values = code.of(state).where(lambda value: value.kind is Kind.DICT)
        already = getattr(getattr(state, "func", None), "id", "") == "without_batch_counters"
        if values and is_entry(code.facts.values(values)) and not already and code.project.survey(has_batch_norm):
            edit = code.edit.wrap(state, "without_batch_counters({it})", HELPER)
            proposals.append(fixed(state, "batch norms have one more entry today, which shifts all that follow", edit))
    return proposals


def scaled_entry(code: Code, statement: ast.stmt) -> ast.expr | None:
    """The state dict's entry that a statement changes in place by something that can be fractional."""
    node: ast.AST | None = statement.value if isinstance(statement, ast.Expr) else statement
    while node is not None and (found := operation(code, node)) and found.in_place:
        whole = found.b.all(lambda value: value.dtype is DType.LONG or value.has(Mark.STATE))
        if (
            not code.call(found.left)
            and is_entry(found.a)
            and (found.name == "div" or not whole or isinstance(found.right, ast.BinOp))
        ):
            return found.left
        node = found.left if code.call(found.left) else None
    return None


@rule.on(ast.For)
def averaging(code: Code, loop: ast.For) -> Answer:
    scaled = [(statement, entry) for statement in loop.body if (entry := scaled_entry(code, statement))]
    if not scaled or not code.project.survey(has_batch_norm):
        return None
    (first, entry), last = scaled[0], scaled[-1][0]
    statements = loop.body[loop.body.index(first) : loop.body.index(last) + 1]
    message = "batch norm's integer counter is among these entries, and cannot be scaled in place today"
    alike = len(statements) == len(scaled) and is_pure(entry) and all(same(entry, other) for _, other in scaled)
    edits = code.edit.nest(statements, "if {entry}.is_floating_point():", entry=entry) if alike else None
    return (
        fixed(first, message, *edits)
        if edits
        else review(first, f"{message}; skip entries that are not floating point")
    )


@rule.harmless_if
def is_followed(code: Code, node: ast.AST) -> bool:
    """A run names every `state_dict()`. The facts follow each to the uses that mind one more entry."""
    return code.call(node, "state_dict") is not None
