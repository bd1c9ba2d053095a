import ast

from migrate.rewrite import ONLY_0_4, Answer, Code, Rule, fixed_if
from migrate.rewrite.usage import definition

rule = Rule(
    "parameter-write",
    "Write to a part of a parameter through its data",
    why="""0.4 let a view of a leaf be changed in place, as in `layer.weight[0] = 0`, as long as no gradient was taken
    afterwards. Today that raises. It takes `--run` to show that gradients are on.""",
    before="nn.Linear(2, 2).weight[0].zero_()",
    after="nn.Linear(2, 2).weight.data[0].zero_()",
    releases=ONLY_0_4,
    needs_run=True,
)

VIEWS = ("view", "view_as", "t", "transpose", "permute", "narrow", "select", "squeeze", "unsqueeze", "diagonal")


def whole(code: Code, part: ast.expr) -> ast.expr:
    """What `part` is a view of."""
    while True:
        if isinstance(part, ast.Subscript):
            part = part.value
        elif (view := code.call(part, *VIEWS)) and view.receiver:
            part = view.receiver
        else:
            return part


@rule.on_relied(ast.Subscript, ast.AugAssign, ast.Call)
def write(code: Code, node: ast.Subscript | ast.AugAssign | ast.Call) -> Answer:
    if isinstance(node, ast.Subscript) and isinstance(code.parent(node), ast.AugAssign):
        if code.relied(code.parent(node), rule.name):
            return None
    target = node.target if isinstance(node, ast.AugAssign) else node
    part = code.calls[target].receiver if isinstance(target, ast.Call) else target
    if part is None or (leaf := whole(code, part)) is part:
        return None
    made = code.call(definition(code, leaf))
    # Anything else could also be the result of an operation, whose gradient the write must change.
    is_leaf = getattr(leaf, "attr", "").startswith(("weight", "bias")) or (
        made and (made.name == "Parameter" or made.keyword("requires_grad"))
    )
    message = "a part of a leaf that requires a gradient cannot be written today"
    return fixed_if(is_leaf, code.statement(node), message, code.edit.append(leaf, ".data"))
