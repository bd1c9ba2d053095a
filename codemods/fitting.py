"""Give a value the shape of the place that it goes to. Shared by several codemods."""

import ast
from collections.abc import Callable

from migrate.facts import Fact, Shape, shapes
from migrate.rewrite import Code, Edit, Proposal, fixed, review
from migrate.rewrite.usage import is_pure

Misfit = Callable[[Shape, Shape], bool]


def known_shapes(known: Fact) -> list[Shape]:
    return [value.shape for value in known if value.is_tensor and value.shape is not None]


def is_fitted(code: Code, node: ast.expr) -> bool:
    return code.call(node, "reshape_as", "view_as", "expand_as") is not None


def reshaped(code: Code, node: ast.expr, target: ast.expr | None, target_fact: Fact) -> Edit | None:
    """The plainest edit that gives `node` the target's shape, whatever the sizes are."""
    value, wanted = code.of(node).one.shape, target_fact.one.shape
    if value is not None and wanted is not None:
        if len(value) == 2 and value[1] == 1 and len(wanted) == 1:
            return code.edit.append(node, ".squeeze(1)")
        if len(value) == 1 and len(wanted) == 2 and wanted[1] == 1:
            return code.edit.append(node, ".unsqueeze(1)")
    if wanted is not None and len(wanted) == 1 and not target_fact.any(lambda one: one.is_zero_dim):
        return code.edit.append(node, ".reshape(-1)")
    if target is not None and is_pure(target):
        return code.edit.append(node, ".reshape_as({target})", target=target)
    return None


def fit(
    code: Code, node: ast.expr, target: ast.expr | None, target_fact: Fact, misfit: Misfit, what: str
) -> Proposal | None:
    """Reshape `node` where its shape is a `misfit` for the target's. `what` has a `{}` for each of the two."""
    value_fact = code.of(node).where(lambda value: not value.is_zero_dim)
    pairs = [(value, wanted) for value in known_shapes(value_fact) for wanted in known_shapes(target_fact)]
    misfits = [pair for pair in pairs if misfit(*pair)]
    if not misfits or is_fitted(code, node):
        return None
    message = what.format(*map(shapes.spell, misfits[0]))
    edit = reshaped(code, node, target, target_fact)
    if edit is None:
        return review(node, f"{message}; give it the same shape")
    broadcasts = any(len(value) != len(wanted) and not misfit(value, wanted) for value, wanted in pairs)
    if broadcasts or code.of(node).any(lambda value: value.is_number or value.is_zero_dim):
        return review(node, f"{message}, but it can also be something that is broadcast", edit)
    return fixed(node, message, edit)
