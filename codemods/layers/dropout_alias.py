import ast

from codemods.defaults import FUNCTIONAL
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.usage import uses

rule = Rule(
    "dropout-alias",
    "Keep idle dropout from returning the very Parameter that it was given",
    why="""When it was off, dropout still gave a new tensor. Today it gives its input, so weight drop, which sets the
    result as a module's attribute, registers a Parameter in evaluation and fails when training resumes.""",
    before="""
        layer = nn.Linear(2, 2)
        setattr(layer, 'dropped', F.dropout(layer.weight, 0.5, training=layer.training))
    """,
    after="""
        layer = nn.Linear(2, 2)
        setattr(layer, 'dropped', F.dropout(layer.weight, 0.5, training=layer.training).clone())
    """,
)

dropout_copy = Rule(
    "dropout-copy",
    "Keep a write to the result of idle dropout from reaching its input",
    why="""In 0.3 dropout gave a copy even when it was off. Today it gives its input, so in evaluation a later `+=` or
    in-place activation changes that too. It takes `--run` to find this.""",
    before="""
        features = Variable(torch.rand(3))
        total = F.dropout(features, training=False)
        total += 1
    """,
    after="""
        features = Variable(torch.rand(3))
        total = F.dropout(features.clone(), training=False)
        total += 1
    """,
    releases=ONLY_0_3,
    needs_run=True,
)


@dropout_copy.on_relied(ast.Call)
def written_later(code: Code, node: ast.Call) -> Answer:
    if not node.args or not code.of(node.args[0]).all(lambda value: value.is_tensor):
        return None
    message = "when it is off, dropout now returns its very input, and the result is written later"
    return fixed(node, message, code.edit.append(node.args[0], ".clone()"))


@rule.on_call("dropout")
def weight_dropout(code: Code, call: CallSite) -> Answer:
    if not call.is_from(FUNCTIONAL) or code.of(call.arg(2, "training")).const is True:
        return None
    return cloned(code, call.node) if is_set(code, call.node) else None


def is_set(code: Code, node: ast.expr) -> bool:
    return any((setter := code.call(code.parent(place), "setattr")) and setter.library for place in uses(code, node))


@rule.harmless_if
def is_not_stored(code: Code, node: ast.expr) -> bool:
    targets = (target for place in uses(code, node) for target in getattr(code.parent(place), "targets", ()))
    return not is_set(code, node) and not any(isinstance(target, ast.Attribute) for target in targets)


@rule.on_unanswered
def cloned(code: Code, node: ast.expr) -> Answer:
    message = "when it is off, dropout now returns its very input, and setting a Parameter registers it"
    return fixed(node, message, code.edit.append(node, ".clone()"))
