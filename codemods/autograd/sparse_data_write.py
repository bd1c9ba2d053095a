import ast

from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, fixed, review
from migrate.rewrite.usage import is_pure, without_data

rule = Rule(
    "sparse-data-write",
    "Assign back a sparse tensor that is written through .data",
    why="""`x.data` was the tensor itself. Today, for a sparse tensor, it is a copy that shares only the present
    entries, so `zero_`, `add_` and `copy_` on it leave `x` as it was, with no error. A sparse gradient that is cleared
    that way keeps adding up.""",
    before="""
        table = nn.Embedding(3, 2, sparse=True)
        table(Variable(torch.LongTensor([0]))).sum().backward()
        table.weight.grad.data.zero_()
    """,
    after="""
        table = nn.Embedding(3, 2, sparse=True)
        table(Variable(torch.LongTensor([0]))).sum().backward()
        table.weight.grad.data = table.weight.grad.data.zero_()
    """,
)

MESSAGE = "for a sparse tensor, this write through .data no longer reaches the tensor itself"


def has_sparse_gradients(project: Project) -> bool:
    calls = project.calls("Embedding", "EmbeddingBag", "embedding", "embedding_bag", "from_pretrained")
    flags = (code.of(flag) for code, call in calls if (flag := call.arg(None, "sparse")))
    return any(flag.const is None or flag.const for flag in flags)


@rule.on_call("zero_", "add_", "sub_", "copy_")
def write(code: Code, call: CallSite) -> Answer:
    """The edit does nothing to a dense tensor, so it is enough that a sparse one may come."""
    data = call.receiver
    if data is None or (owner := without_data(data)) is data:
        return None
    is_gradient = getattr(owner, "attr", "") == "grad" or code.of(owner).any(lambda value: value.has(Mark.GRADIENT))
    if not code.relied(call.node, rule.name) and not (is_gradient and code.project.survey(has_sparse_gradients)):
        return None
    return assigned_back(code, call.node)


@rule.on_unanswered
def assigned_back(code: Code, node: ast.AST) -> Answer:
    first = last = code.call(node)
    while first and (earlier := code.call(first.receiver)) and earlier.name.endswith("_"):
        first = earlier
    while last and (following := code.call_on(last.node)) and following.name.endswith("_"):
        last = following
    if not first or not last or not (data := first.receiver) or without_data(data) is data:
        return None
    statement = code.parent(last.node)
    if not isinstance(statement, ast.Expr) or not is_pure(data):
        return review(node, f"{MESSAGE}; assign the result to its .data")
    return fixed(last.node, MESSAGE, code.edit.assign_to(data, statement)).either_way()
