"""Say what the values at a finding were, so that a person can check its reasoning."""

import ast

from migrate.facts import Fact, Kind, Mark, Value, shapes
from migrate.rewrite.code import Code
from migrate.rewrite.operation import operation
from migrate.rewrite.rule import Proposal, Status
from migrate.rewrite.usage import assigned_value

MOST_VALUES, MOST_ALTERNATIVES = 3, 3


def evidence(code: Code, proposal: Proposal) -> str:
    if proposal.status is Status.NOTE:
        return ""
    told = {code.text(node): _describe(code, _was(code, node)) for node in _involved(code, proposal.node)}
    return "; ".join([f"`{text}` was {what}" for text, what in told.items() if what][:MOST_VALUES])


def _was(code: Code, node: ast.expr) -> Fact:
    parent = code.parent(node)
    return code.facts.before(parent) if isinstance(parent, ast.AugAssign) and parent.target is node else code.of(node)


def _involved(code: Code, node: ast.AST) -> list[ast.expr]:
    """The operands of what happens at `node`, or else of what it is an operand of."""
    parent = code.source.parents.get(node)
    if isinstance(parent, ast.Assign) and isinstance(target := parent.targets[0], ast.Subscript):
        return [parent.value, target, target.slice]
    if isinstance(node, ast.Subscript):
        return [side for side in (assigned_value(code, node), node.value, node.slice) if side]
    if found := operation(code, node):
        return [found.left, found.right]
    if call := code.call(node):
        return [call.node] if call.is_ours else [*filter(None, [call.receiver]), *call.args] or [call.node]
    if isinstance(node, ast.stmt):  # found as a whole, for a volatile Variable that goes in or else for its value
        names = (part for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load))
        volatile: list[ast.expr] = [name for name in names if code.of(name).any(lambda v: v.has(Mark.VOLATILE))]
        value = getattr(node, "value", None)
        return volatile or _involved(code, value) if value else []
    if isinstance(node, ast.Compare):
        return [part for side in (node.left, *node.comparators) for part in _involved(code, side)]
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    if not isinstance(node, ast.expr):
        return []
    if parent and (found := operation(code, parent)):
        return [found.left, found.right]
    return [node, parent.value] if isinstance(parent, ast.Subscript) and parent.slice is node else [node]


def _describe(code: Code, known: Fact) -> str:
    """Empty if nothing is known that could bear on a finding."""
    if not known.any(_is_telling):
        return ""
    words = list(dict.fromkeys(_in_words(code, value) for value in known if value.kind is not Kind.NONE))
    return " or ".join(words if len(words) <= MOST_ALTERNATIVES else [*words[: MOST_ALTERNATIVES - 1], "other things"])


def _is_telling(value: Value) -> bool:
    is_array = value.is_tensor or value.kind is Kind.ARRAY
    return value.was_number or (is_array and (value.shape is not None or value.dtype is not None))


def _in_words(code: Code, value: Value) -> str:
    if value.is_number:
        return "a Python number"
    if not value.is_tensor and value.kind is not Kind.ARRAY:
        return "something unknown" if value.is_unknown else f"a {value.kind}" if value.is_sequence else "something else"
    is_variable = value.is_tensor and code.is_0_3 and value.has(Mark.VARIABLE)
    words = [
        "volatile" * value.has(Mark.VOLATILE),
        value.dtype,
        "Variable" if is_variable else "tensor" if value.is_tensor else "NumPy array",
        shapes.spell(value.shape),
    ]
    phrase = " ".join(filter(None, words))
    return ("an " if phrase.startswith("int") else "a ") + phrase
