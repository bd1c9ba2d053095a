import ast

from migrate.facts import Mark
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "contiguous-in-place",
    "Keep the result of contiguous()",
    why="On a 0.3 Variable `contiguous()` worked in place. Today it only returns a new tensor.",
    before="""
        x = Variable(torch.rand(2, 3)).t()
        x.contiguous()
    """,
    after="""
        x = Variable(torch.rand(2, 3)).t()
        x = x.contiguous()
    """,
    releases=ONLY_0_3,
)


@rule.on_call("contiguous")
def contiguous(code: Code, call: CallSite) -> Answer:
    statement, known = code.parent(call.node), code.tensor(call)
    if not isinstance(statement, ast.Expr) or not isinstance(call.receiver, ast.Name | ast.Attribute):
        return None
    if not known or known.all(lambda value: value.has(Mark.PLAIN)):
        return None
    edit = code.edit.assign_to(call.receiver, statement)
    return fixed(statement, "contiguous() changed the Variable in place, and no longer does", edit)
