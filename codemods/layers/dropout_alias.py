import ast

from codemods.defaults import FUNCTIONAL
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed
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
    judges_the_run=True,
)


@rule.on_call("dropout")
def weight_dropout(code: Code, call: CallSite) -> Answer:
    if not call.is_from(FUNCTIONAL) or code.of(call.arg(2, "training")).const is True:
        return None
    places = uses(code, call.node)
    is_set = any((setter := code.call(code.parent(place), "setattr")) and setter.library for place in places)
    is_assigned = any(
        isinstance(target, ast.Attribute) for place in places for target in getattr(code.parent(place), "targets", ())
    )
    if not is_set and not (is_assigned and code.relied(call.node, rule.name)):
        return None
    message = "when it is off, dropout now returns its very input, and setting a Parameter registers it"
    return fixed(call.node, message, code.edit.append(call.node, ".clone()"))
