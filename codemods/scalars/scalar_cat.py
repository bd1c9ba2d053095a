import ast

from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed_if

rule = Rule(
    "scalar-cat",
    "Join scalars as if each still had one dimension",
    why="""Losses, reductions and elements of Variables had shape [1], so `cat` gave a vector of them and
    `stack` a column. Today they are 0-dim: `cat` raises and `stack` gives a vector. `hstack` and `vstack`
    give the old shapes, also where scalars and vectors are mixed.""",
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
    if not call.is_from("torch") or call.receiver is None:
        return None
    parts = code.facts.elements(code.of(call.receiver).where(lambda value: value.is_sequence))
    if not parts.any(lambda part: part.is_zero_dim):
        return None
    after = code.call_on(call.node, "sum", "mean", "max", "min", "squeeze")
    if call.name == "stack" and after and not after.args and parts.all(lambda part: part.is_zero_dim):
        return None
    dim = call.keyword("dim") or call.arg(0)
    along = 0 if dim is None else code.of(getattr(dim, "value", None) if isinstance(dim, ast.keyword) else dim).const
    as_row = call.name == "stack" and along != 0
    name, func = "hstack" if call.name == "cat" or as_row else "vstack", call.node.func
    edits = [
        code.edit.rename(func, name)
        if isinstance(func, ast.Attribute)
        else code.edit.replace(func, f"{{torch}}.{name}")
    ]
    edits += [code.edit.remove_argument(call.node, dim)] if dim else []
    edits += [code.edit.append(call.node, ".unsqueeze(0)")] if as_row else []
    proven = along is not None and not parts.any(lambda part: (part.rank or 0) > 1)
    # An unknown part beside a scalar had shape [1] too, unless it comes from another call of this code.
    return fixed_if(proven, call.node, f"{call.name} joins scalars, which had shape [1] and are 0-dim today", *edits)
