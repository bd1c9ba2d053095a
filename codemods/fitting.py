"""Give a value the shape of the place that it goes to. Shared by several codemods."""

import ast
import re
from collections.abc import Callable

from migrate.facts import Fact, Shape, Value, shapes
from migrate.rewrite import Code, Edit, Proposal, fixed, review
from migrate.rewrite.usage import definition, is_pure

KEEP_THE_SHAPE = ("softmax", "log_softmax", "sigmoid", "tanh", "exp", "log", "float", "double", "detach", "Variable")
SHAPE_OF = re.compile(r"(.+)\.(?:size\(\)|shape)")
Misfit = Callable[[Shape, Shape], bool]


def known_shapes(known: Fact) -> list[Shape]:
    return [value.shape for value in known if value.is_tensor and value.shape is not None]


def can_be_same_size(a: Shape, b: Shape) -> bool:
    """If not, the old release raised too, so the two never meet."""
    sizes = {shapes.numel(a), shapes.numel(b)}
    return None in sizes or len(sizes) == 1


def is_fitted(code: Code, node: ast.expr) -> bool:
    return code.call(node, "reshape_as", "view_as", "expand_as") is not None


def is_asserted_alike(code: Code, one: ast.expr, other: ast.expr) -> bool:
    """Whether an `assert` above says that two values, or those that they are computed from, have one shape."""
    wanted = {ast.unparse(_shape_source(code, each)) for each in (one, other)}
    for statement in (each for each in code.ancestors(one) if isinstance(each, ast.stmt)):
        block = code.edit.block_of(statement)
        for earlier in reversed(block[: block.index(statement)]):
            stores = (part for part in ast.walk(earlier) if isinstance(getattr(part, "ctx", None), ast.Store))
            if not wanted.isdisjoint(map(ast.unparse, stores)):
                return False
            match earlier:
                case ast.Assert(ast.Compare(left, [ast.Eq()], [right])):
                    shaped = (SHAPE_OF.fullmatch(ast.unparse(side)) for side in (left, right))
                    if {found and found[1] for found in shaped} == wanted:
                        return True
        if isinstance(code.parent(statement), ast.FunctionDef | ast.For | ast.While):
            break
    return False


def _shape_source(code: Code, node: ast.expr) -> ast.expr:
    while (call := code.call(definition(code, node), *KEEP_THE_SHAPE)) and not call.is_ours:
        if (inner := call.receiver or call.arg(0)) is None:
            break
        node = inner
    return node


def shape_rests_on_a_run(code: Code, *nodes: ast.expr) -> bool:
    """Whether a rank or a size of 1 was only observed, and so need not hold for other options or data."""

    def outline(value: Value) -> list[bool] | None:
        return None if value.shape is None else [size == 1 for size in value.shape]

    def rests(node: ast.expr) -> bool:
        return code.is_only_observed(node, lambda value: outline(value) == outline(code.of(node).one))

    return any(map(rests, nodes))


def reshaped(code: Code, node: ast.expr, target: ast.expr | None, target_fact: Fact) -> Edit | None:
    """The plainest edit that gives `node` the target's shape, whatever the sizes are."""
    value, wanted = code.of(node).one.shape, target_fact.one.shape
    if target is not None and is_pure(target) and shape_rests_on_a_run(code, node, target):
        value = wanted = None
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
    code: Code, node: ast.expr, target: ast.expr, misfit: Misfit, what: str, free_dim: object = None
) -> Proposal | None:
    """Reshape `node` where its shape is a `misfit` for the target's, whose size along `free_dim` does not count.

    `what` is the message, with a `{}` for each of the two shapes.
    """

    def places(known: Fact) -> Fact:
        known = known.where(lambda value: not value.is_zero_dim)
        if free_dim is None:
            return known
        return known.map(lambda whole: whole.but(shape=shapes.resized(whole.shape, free_dim, None)))

    if not known_shapes(code.of(node)) or not known_shapes(code.of(target)) or is_fitted(code, node):
        return None
    example, broadcasts = None, code.of(node).any(lambda value: value.is_number or value.is_zero_dim)
    for values, wanted in code.facts.together(code.scope(node), node, target):
        values = values.where(lambda value: not value.is_zero_dim)
        pairs = [(a, b) for a in known_shapes(values) for b in known_shapes(places(wanted))]
        pairs = [(a, b) for a, b in pairs if not misfit(a, b) or can_be_same_size(a, b)]
        if pairs and all(misfit(*pair) for pair in pairs):
            example = pairs[0]
        else:
            broadcasts |= any(len(a) != len(b) and not misfit(a, b) for a, b in pairs)
    if example is None:
        return None
    message = what.format(*map(shapes.spell, example))
    is_observed = shape_rests_on_a_run(code, node, target)
    if is_observed and free_dim == 0 and is_pure(target):
        edit: Edit | None = code.edit.append(node, ".reshape(-1, *{target}.shape[1:])", target=target)
    else:
        edit = reshaped(code, node, target if free_dim is None else None, places(code.of(target)))
    if edit is None:
        return review(node, f"{message}; give it the same shape")
    if broadcasts:
        return review(node, f"{message}, but it can also be something that is broadcast", edit)
    if is_observed and not (is_pure(target) and free_dim in (None, 0)):
        return review(node, f"{message}; the edit suits only the shapes of the run", edit)
    return fixed(node, message, edit)
