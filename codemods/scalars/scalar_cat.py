import ast

from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed, undecided

rule = Rule(
    "scalar-cat",
    "Join scalars as if each still had one dimension",
    why="""Losses, reductions and elements of Variables had shape [1], so `cat` gave a vector of them and `stack` a
    column. Today they are 0-dim: `cat` raises and `stack` gives a vector. `hstack` and `vstack` give the old shapes,
    also where scalars and vectors are mixed.""",
    before="""
        rows = Variable(torch.rand(3, 2))
        peaks = torch.cat([row.max() for row in rows])
    """,
    after="""
        rows = Variable(torch.rand(3, 2))
        peaks = torch.hstack([row.max() for row in rows])
    """,
    releases=ONLY_0_3,
)


@rule.on_call("cat", "stack")
def join(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch") or call.receiver is None or "atleast_1d" in ast.unparse(call.receiver):
        return None
    parts = code.facts.elements(code.of(call.receiver).where(lambda value: value.is_sequence))
    if not parts.any(lambda part: part.is_zero_dim):
        is_across = (code.of(call.arg(0, "dim")).const or 0) > (call.name == "stack")
        is_settled = is_across or parts.any(lambda part: (part.rank or 0) > 1) or parts.all(lambda part: part.rank)
        return (
            None if is_settled else undecided(call.node, "if these are scalars, they had shape [1] and are 0-dim today")
        )
    if is_reduced_at_once(code, call.node) and parts.all(lambda part: part.is_zero_dim):
        return None
    message = f"{call.name} joins scalars, which had shape [1] and are 0-dim today"
    dim = call.keyword("dim") or call.arg(0)
    along = code.of(call.arg(0, "dim")).const if dim else 0
    by_source = code.project.unobserved
    proven = by_source.elements(by_source.of(call.receiver).where(lambda value: value.is_sequence))
    if along == 0 and proven.all(lambda part: part.rank == 1):
        name, func = "hstack" if call.name == "cat" else "vstack", call.node.func
        edits = [code.edit.rename_function(func, f"torch.{name}")]
        return fixed(call.node, message, *edits, *([code.edit.remove_argument(call.node, dim)] if dim else []))
    if call.name == "cat" and parts.any(lambda part: (part.rank or 0) > 1):
        return None  # the two cannot meet, and a scalar would raise
    return fixed(call.node, message, code.edit.wrap(call.receiver, "{torch}.atleast_1d({it})"))


@rule.harmless_if
def is_reduced_at_once(code: Code, node: ast.AST) -> bool:
    after = code.call_on(node, "sum", "mean", "max", "min", "squeeze")
    return code.call(node, "stack") is not None and after is not None and not after.args and not after.node.keywords


@rule.on_unanswered
def seen_in_a_run(code: Code, node: ast.AST) -> Answer:
    call = code.call(node, "cat", "stack")
    if call is None or call.receiver is None or not call.is_from("torch"):
        return None
    edit = code.edit.wrap(call.receiver, "[{torch}.atleast_1d(part) for part in {it}]")
    return fixed(node, f"{call.name} joins scalars, which had shape [1] and are 0-dim today", edit)
